<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Crossqueue\Laravel\CrossqueueQueue;
use Crossqueue\Laravel\MessageRejectedException;
use Illuminate\Contracts\Queue\Job;
use Throwable;

/**
 * A message that has nothing to run. A rejection is final; a resolver's exception is retried like any other.
 *
 * @internal
 */
final class Failure implements Work
{
    public function __construct(
        private readonly Throwable $error,
    ) {}

    /** Fails the job for good, and lets the worker log why. */
    public static function reject(Job $job, MessageRejectedException $error): never
    {
        $job->fail($error);

        throw $error;
    }

    #[\Override]
    public function describe(array $payload, CrossqueueQueue $connection, bool $wasInterrupted): array
    {
        // With a limit, the worker could fail the job first, and for the wrong reason.
        $limits = $this->error instanceof MessageRejectedException ? ['maxTries' => 0, 'retryUntil' => null] : [];

        return [...$payload, ...$limits, 'displayName' => 'Unroutable message', 'job' => self::class, 'data' => null];
    }

    #[\Override]
    public function run(Job $job): never
    {
        $this->error instanceof MessageRejectedException ? self::reject($job, $this->error) : throw $this->error;
    }

    #[\Override]
    public function failed(?Job $job, ?Throwable $error, string $uuid): void {}
}
