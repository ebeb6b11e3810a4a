<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Closure;
use Crossqueue\Laravel\CrossqueueQueue;
use Illuminate\Contracts\Queue\Job;
use Throwable;

/**
 * Whatever the app's resolver routes a message to.
 *
 * @internal
 */
final class Resolution implements Work
{
    private ?Work $resolved = null;

    /** @param Closure(): Work $resolve */
    public function __construct(
        private readonly Closure $resolve,
    ) {}

    #[\Override]
    public function describe(array $payload, CrossqueueQueue $connection): array
    {
        return $this->work()->describe($payload, $connection);
    }

    #[\Override]
    public function outline(array $payload, CrossqueueQueue $connection): array
    {
        return [...$payload, 'displayName' => 'Unresolved message', 'job' => self::class, 'data' => null];
    }

    #[\Override]
    public function run(Job $job): mixed
    {
        return $this->work()->run($job);
    }

    #[\Override]
    public function failed(?Job $job, ?Throwable $error, string $uuid): void
    {
        $this->work()->failed($job, $error, $uuid);
    }

    private function work(): Work
    {
        try {
            return $this->resolved ??= ($this->resolve)();
        } catch (Throwable $error) {
            return $this->resolved = new Failure($error);
        }
    }
}
