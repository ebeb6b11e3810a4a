<?php

declare(strict_types=1);

namespace Crossqueue;

/**
 * Dispatches jobs to Laravel workers. It shares its connection as `Celery` does.
 *
 * @not-serializable
 */
class Laravel
{
    /**
     * Durations are in seconds.
     *
     * @param string|list<string> $broker A URL, or several to fail over between.
     * @param string|null $prefix The app's Redis prefix. It is required on Redis, even when it is empty.
     * @param array<string, mixed>|null $queueSettings How a missing RabbitMQ queue is created.
     * @param string|null $appKey The app's `APP_KEY`, which encrypts and signs jobs.
     * @throws ConfigurationException
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array $broker,
        ?string $prefix = null,
        ?string $defaultQueue = null,
        ?array $queueSettings = null,
        #[\SensitiveParameter]
        ?string $appKey = null,
        ?string $cipher = null,
        ?string $dateClass = null,
        int|float|null $timeout = null,
        ?string $caFile = null,
        ?string $certFile = null,
        ?string $keyFile = null,
        int|float|null $heartbeat = null,
        ?int $maxQueuedBytes = null,
        ?bool $resendUnknown = null,
        ?string $masterName = null,
        #[\SensitiveParameter]
        ?string $sentinelPassword = null,
        ?int $waitReplicas = null,
        ?int $maxMessageBytes = null,
        ?int $maxDecompressedBytes = null,
        ?int $maxDepth = null,
    ) {}

    /**
     * Returns the job's uuid once the broker has the job.
     *
     * @throws CrossqueueException whose outcome says whether the broker may have it all the same.
     */
    public function dispatch(Job $job): string {}

    /**
     * Returns at once, unless more than `maxQueuedBytes` are waiting for the broker.
     *
     * @return Pending<string>
     * @throws InvalidInputException
     */
    public function dispatchAsync(Job $job): Pending {}

    /** Finishes the asynchronous sends, and disconnects unless another object has the same settings. */
    public function close(): void {}
}
