<?php

declare(strict_types=1);

namespace Crossqueue;

/**
 * Makes the messages for Celery workers, for you to send with a client of your own. It does no I/O.
 *
 * @not-serializable
 */
final class CeleryEncoder
{
    /**
     * The settings are those of `Celery`.
     *
     * @param 'rabbitmq'|'redis'|'servicebus' $transport
     * @param array<string, string|array<string, mixed>>|null $routes
     * @param array<string, mixed>|null $queueSettings
     * @param list<int>|null $prioritySteps
     * @param 'keep'|'dash'|null $dottedQueueNames Service Bus: what the workers' kombu makes of a dot.
     * @param string|null $replyTo Your queue for `rpc://` results.
     * @param array{now: \DateTimeInterface|string}|null $fixed Fixes the clock and the ids, for tests.
     * @throws ConfigurationException
     */
    public function __construct(
        string $transport,
        #[\SensitiveParameter]
        ?string $backend = null,
        ?string $defaultQueue = null,
        ?array $routes = null,
        ?bool $plainValues = null,
        ?array $queueSettings = null,
        int|float|null $consumerTimeout = null,
        ?string $keyPrefix = null,
        ?array $prioritySteps = null,
        ?string $prioritySeparator = null,
        int|float|null $visibilityTimeout = null,
        ?string $backendKeyPrefix = null,
        int|float|null $resultExpires = null,
        ?string $origin = null,
        ?string $queueNamePrefix = null,
        ?string $dottedQueueNames = null,
        ?string $replyTo = null,
        ?int $maxMessageBytes = null,
        ?int $maxDecompressedBytes = null,
        ?int $maxDepth = null,
        ?array $fixed = null,
    ) {}

    /** @throws InvalidInputException */
    public function encode(Work $work): Plan {}
}

/**
 * Makes the messages for Laravel workers, for you to send with a client of your own. It does no I/O.
 *
 * @not-serializable
 */
final class LaravelEncoder
{
    /**
     * The settings are those of `Laravel`.
     *
     * @param 'rabbitmq'|'redis' $transport
     * @param array<string, mixed>|null $queueSettings
     * @param array{now: \DateTimeInterface|string}|null $fixed Fixes the clock and the ids, for tests.
     * @throws ConfigurationException
     */
    public function __construct(
        string $transport,
        ?string $prefix = null,
        ?string $defaultQueue = null,
        ?array $queueSettings = null,
        #[\SensitiveParameter]
        ?string $appKey = null,
        ?string $cipher = null,
        ?string $dateClass = null,
        ?int $maxMessageBytes = null,
        ?int $maxDecompressedBytes = null,
        ?int $maxDepth = null,
        ?array $fixed = null,
    ) {}

    /** @throws InvalidInputException */
    public function encode(Job $job): Plan {}
}

/**
 * All that one send does on a broker.
 *
 * @not-serializable
 */
final class Plan
{
    private function __construct() {}

    /** The task's id, or the job's uuid. */
    public function id(): string {}

    /**
     * The steps, in order. `step` names the kind, and `body` holds the bytes of a step that carries any.
     *
     * @return list<array<string, mixed>>
     */
    public function steps(): array {}

    /**
     * The body of the plan's one message.
     *
     * @throws InvalidInputException if there are several, as for a group.
     */
    public function body(): string {}
}
