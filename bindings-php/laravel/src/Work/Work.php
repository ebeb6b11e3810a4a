<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Crossqueue\Laravel\CrossqueueQueue;
use Illuminate\Contracts\Queue\Job;
use Throwable;

/**
 * What a message runs.
 *
 * @internal
 */
interface Work
{
    /**
     * Completes the payload that the worker and its listeners read. It never throws.
     *
     * @param array<string, mixed> $payload
     * @return array<string, mixed>
     */
    public function describe(array $payload, CrossqueueQueue $connection): array;

    /**
     * The same without touching the data, which may be what keeps killing workers. A worker checks a job's tries
     * only once it has the payload.
     *
     * @param array<string, mixed> $payload
     * @return array<string, mixed>
     */
    public function outline(array $payload, CrossqueueQueue $connection): array;

    /** Returns the job's result. */
    public function run(Job $job): mixed;

    public function failed(?Job $job, ?Throwable $error, string $uuid): void;
}
