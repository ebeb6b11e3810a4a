<?php

declare(strict_types=1);

namespace Crossqueue;

/**
 * A Laravel job. It can be dispatched many times, and gets a fresh uuid each time unless it has an `id`.
 *
 * Durations are in seconds. `exchange`, `routingKey`, `priority`, `headers` and `messageProperties` need RabbitMQ.
 */
final class Job
{
    /** @var 'class'|'handler'|'alias' */
    public readonly string $form;

    public readonly string $name;

    /**
     * The data, or a job class's properties.
     *
     * @sensitive
     */
    public readonly mixed $data;

    /**
     * @var array<string, mixed> The other arguments that were given, by name.
     * @sensitive
     */
    public readonly array $options;

    /** @var list<Job>|null */
    public readonly ?array $chain;

    private function __construct() {}

    /**
     * An ordinary job class. Its constructor does not run; the worker sets the properties.
     *
     * @param array<string, mixed> $properties
     * @param list<Job>|null $chain The job classes that run after it, in turn.
     * @param int|float|list<int|float>|null $backoff
     * @param array<string, mixed>|null $headers
     * @param array<string, mixed>|null $messageProperties
     */
    public static function of(
        string $class,
        #[\SensitiveParameter]
        array $properties = [],
        ?array $chain = null,
        ?string $id = null,
        ?string $queue = null,
        int|float|\DateTimeInterface|null $delay = null,
        ?int $tries = null,
        int|float|array|null $backoff = null,
        int|float|null $timeout = null,
        ?int $maxExceptions = null,
        ?bool $failOnTimeout = null,
        ?\DateTimeInterface $retryUntil = null,
        ?string $exchange = null,
        ?string $routingKey = null,
        ?int $priority = null,
        #[\SensitiveParameter]
        ?array $headers = null,
        ?array $messageProperties = null,
        ?bool $encrypted = null,
        ?string $dateClass = null,
        ?bool $deleteWhenMissingModels = null,
        ?string $chainConnection = null,
    ): Job {}

    /**
     * A `Class@method` that takes `($job, $data)`.
     *
     * @param int|float|list<int|float>|null $backoff
     * @param array<string, mixed>|null $headers
     * @param array<string, mixed>|null $messageProperties
     */
    public static function handler(
        string $handler,
        #[\SensitiveParameter]
        mixed $data = null,
        ?string $id = null,
        ?string $queue = null,
        int|float|\DateTimeInterface|null $delay = null,
        ?int $tries = null,
        int|float|array|null $backoff = null,
        int|float|null $timeout = null,
        ?int $maxExceptions = null,
        ?bool $failOnTimeout = null,
        ?\DateTimeInterface $retryUntil = null,
        ?string $exchange = null,
        ?string $routingKey = null,
        ?int $priority = null,
        #[\SensitiveParameter]
        ?array $headers = null,
        ?array $messageProperties = null,
    ): Job {}

    /**
     * A name that the app routes to a class, with the package crossqueue/laravel.
     *
     * @param int|float|list<int|float>|null $backoff
     * @param array<string, mixed>|null $headers
     * @param array<string, mixed>|null $messageProperties
     */
    public static function alias(
        string $alias,
        #[\SensitiveParameter]
        mixed $data = null,
        ?string $id = null,
        ?string $queue = null,
        int|float|\DateTimeInterface|null $delay = null,
        ?int $tries = null,
        int|float|array|null $backoff = null,
        int|float|null $timeout = null,
        ?int $maxExceptions = null,
        ?bool $failOnTimeout = null,
        ?\DateTimeInterface $retryUntil = null,
        ?string $exchange = null,
        ?string $routingKey = null,
        ?int $priority = null,
        #[\SensitiveParameter]
        ?array $headers = null,
        ?array $messageProperties = null,
    ): Job {}

    /** @return array<string, mixed> */
    public function __debugInfo(): array {}
}
