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

    /** Throws for the worker to log, having failed the job if it is a rejection. */
    public static function raise(Job $job, Throwable $error): never
    {
        if ($error instanceof MessageRejectedException) {
            $job->fail($error);

            // The reason quotes the producer, and a worker quits on any message that reads like a lost connection.
            throw new MessageRejectedException('The message was rejected', previous: $error);
        }

        throw $error;
    }

    #[\Override]
    public function describe(array $payload, CrossqueueQueue $connection): array
    {
        return $this->outline($payload, $connection);
    }

    #[\Override]
    public function outline(array $payload, CrossqueueQueue $connection): array
    {
        // With a limit, the worker could fail the job first, and for the wrong reason.
        $limits = $this->error instanceof MessageRejectedException ? ['maxTries' => 0, 'retryUntil' => null] : [];

        return [...$payload, ...$limits, 'displayName' => 'Unroutable message', 'job' => self::class, 'data' => null];
    }

    #[\Override]
    public function run(Job $job): never
    {
        self::raise($job, $this->error);
    }

    #[\Override]
    public function failed(?Job $job, ?Throwable $error, string $uuid): void {}
}
