<?php

declare(strict_types=1);

namespace Crossqueue;

/**
 * Publishes plain messages. It shares its connection as `Celery` does.
 *
 * @not-serializable
 */
class Publisher
{
    /**
     * Durations are in seconds.
     *
     * @param string|list<string> $broker A URL, or several to fail over between.
     * @param array<string, mixed>|null $queueSettings How a missing RabbitMQ queue is created.
     * @throws ConfigurationException
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array $broker,
        ?array $queueSettings = null,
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
     * Sends any bytes to a queue or an exchange, and returns once the broker has them.
     *
     * @param array<string, mixed>|null $properties
     * @param array<string, mixed>|null $headers
     * @param 'left'|'right'|null $end Redis: the end of the list to add at.
     * @throws CrossqueueException whose outcome says whether the broker may have it all the same.
     */
    public function publish(
        #[\SensitiveParameter]
        string $body,
        ?string $queue = null,
        ?string $exchange = null,
        ?string $routingKey = null,
        ?array $properties = null,
        #[\SensitiveParameter]
        ?array $headers = null,
        ?bool $mandatory = null,
        ?string $end = null,
    ): void {}

    /**
     * Returns at once, unless more than `maxQueuedBytes` are waiting for the broker.
     *
     * @param array<string, mixed>|null $properties
     * @param array<string, mixed>|null $headers
     * @param 'left'|'right'|null $end Redis: the end of the list to add at.
     * @return Pending<null>
     */
    public function publishAsync(
        #[\SensitiveParameter]
        string $body,
        ?string $queue = null,
        ?string $exchange = null,
        ?string $routingKey = null,
        ?array $properties = null,
        #[\SensitiveParameter]
        ?array $headers = null,
        ?bool $mandatory = null,
        ?string $end = null,
    ): Pending {}

    /**
     * RabbitMQ: publishes, and waits up to `$timeout` seconds for the reply.
     *
     * @param array<string, mixed>|null $properties
     * @param array<string, mixed>|null $headers
     * @throws TimeoutException
     */
    public function request(
        #[\SensitiveParameter]
        string $body,
        int|float $timeout,
        ?string $queue = null,
        ?string $exchange = null,
        ?string $routingKey = null,
        ?array $properties = null,
        #[\SensitiveParameter]
        ?array $headers = null,
    ): Message {}

    /**
     * The same request, in the background.
     *
     * @param array<string, mixed>|null $properties
     * @param array<string, mixed>|null $headers
     * @return Pending<Message>
     */
    public function requestAsync(
        #[\SensitiveParameter]
        string $body,
        int|float $timeout,
        ?string $queue = null,
        ?string $exchange = null,
        ?string $routingKey = null,
        ?array $properties = null,
        #[\SensitiveParameter]
        ?array $headers = null,
    ): Pending {}

    /**
     * RabbitMQ: creates what is missing. What exists is used as it is.
     *
     * @param list<array<string, mixed>>|null $exchanges Each has `name`, `type`, `durable`, `autoDelete`, `arguments`.
     * @param list<array<string, mixed>>|null $queues Each has `name`, and the keys of `queueSettings`.
     * @param list<array<string, mixed>>|null $bindings Each has `queue`, `exchange`, `routingKey`, `arguments`.
     */
    public function declare(?array $exchanges = null, ?array $queues = null, ?array $bindings = null): void {}

    /** Finishes the asynchronous sends, and disconnects unless another object has the same settings. */
    public function close(): void {}
}

/**
 * Takes messages from one queue, on a connection of its own. What is unsettled goes back when the script ends.
 *
 * @not-serializable
 */
final class Consumer
{
    /**
     * Durations are in seconds.
     *
     * @param string|list<string> $broker A URL, or several to fail over between.
     * @param array<string, mixed>|null $queueSettings How a missing RabbitMQ queue is created.
     * @param array<string, mixed>|null $declare The arguments of `Publisher::declare()`, by name.
     * @param 'left'|'right'|null $end Redis: the end of the list to take from.
     * @param int|float|null $lease Redis: how long after this process dies its messages go back.
     * @param string|null $rejectTo Redis: the list that takes rejected messages.
     * @throws ConfigurationException
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array $broker,
        string $queue,
        ?int $prefetch = null,
        ?array $queueSettings = null,
        ?array $declare = null,
        ?string $end = null,
        int|float|null $lease = null,
        ?string $rejectTo = null,
        ?bool $discardRejected = null,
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
     * The next message, or null if none comes within `$timeout` seconds.
     *
     * @throws ConnectionException if the broker cannot be reached by then.
     */
    public function receive(int|float $timeout): ?Delivery {}

    /** @return array{ready: int, delayed: int, reserved: int} How many messages the queue has. */
    public function depth(): array {}

    /** Deletes the waiting messages, and returns how many there were. */
    public function purge(): int {}

    /** Hands back what is unsettled, and disconnects. */
    public function close(): void {}
}

/**
 * A message to settle, once, with `ack()`, `reject()` or `requeue()`. Freed unsettled, it goes back to its queue.
 *
 * @not-serializable
 */
final class Delivery
{
    private function __construct() {}

    public function message(): Message {}

    public function exchange(): string {}

    /** On Redis, the list's key. */
    public function routingKey(): string {}

    public function isRedelivered(): bool {}

    /** 1 the first time. A classic RabbitMQ queue counts no further than 2. */
    public function deliveryCount(): int {}

    /** Removes the message from its queue. */
    public function ack(): void {}

    /** Sends the message to the queue's dead-letter exchange, or on Redis to `rejectTo`. */
    public function reject(): void {}

    /** Puts the message back, to be delivered again. */
    public function requeue(): void {}

    /**
     * Answers a request. It does not settle the delivery.
     *
     * @param array<string, mixed>|null $properties
     * @param array<string, mixed>|null $headers
     */
    public function reply(
        #[\SensitiveParameter]
        string $body,
        ?array $properties = null,
        #[\SensitiveParameter]
        ?array $headers = null,
    ): void {}
}

/**
 * A received message.
 *
 * @not-serializable
 */
final class Message
{
    private function __construct() {}

    public function body(): string {}

    /** @return array<string, mixed> The AMQP properties that are set, such as `reply_to`. */
    public function properties(): array {}

    /**
     * @return array<string, mixed>
     * @throws InvalidMessageException if they are nested past `maxDepth`.
     */
    public function headers(): array {}
}
