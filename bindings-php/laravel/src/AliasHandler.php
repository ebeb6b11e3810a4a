<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Crossqueue\Driver\AliasRoutes;
use Crossqueue\Laravel\Work\Work;
use Crossqueue\Laravel\Work\WorkFactory;
use Illuminate\Contracts\Queue\Job;
use Throwable;

/** Runs an alias job on any other driver. Producers name this class in the payload, so it cannot be renamed. */
final class AliasHandler
{
    public function __construct(
        private readonly AliasRoutes $routes,
    ) {}

    /** @param array<mixed> $data */
    public function call(Job $job, array $data): void
    {
        $this->work($data)->run($job);
        if (!$job->isDeletedOrReleased()) {
            $job->delete();
        }
    }

    /** @param array<mixed> $data */
    public function failed(array $data, ?Throwable $error, string $uuid = '', ?Job $job = null): void
    {
        $this->work($data)->failed($job, $error, $uuid);
    }

    /** @param array<mixed> $data */
    private function work(array $data): Work
    {
        $json = (string) ($data['json'] ?? '');
        $decode = static fn(): mixed => json_decode($json, true, flags: JSON_THROW_ON_ERROR | JSON_BIGINT_AS_STRING);

        return WorkFactory::forAction($this->routes->action((string) ($data['alias'] ?? '')), $decode);
    }
}
