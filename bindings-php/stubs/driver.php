<?php

declare(strict_types=1);

namespace Crossqueue\Driver;

/**
 * The broker's side of the `crossqueue` queue driver.
 *
 * @internal For the crossqueue/laravel package.
 * @not-serializable
 */
final class QueueDriver
{
    /** @param array<mixed> $options */
    public function __construct(#[\SensitiveParameter] array $options) {}

    /** Signs the payload of a job that the app has just created. */
    public function sign(#[\SensitiveParameter] string $payload): string {}

    /** Returns, with the payload's uuid, once the broker has it. */
    public function push(string $queue, #[\SensitiveParameter] string $payload, ?float $delay = null): ?string {}

    /** Null when the queue stays empty for `$wait` seconds. */
    public function pop(string $queue, ?float $wait = null): ?ReservedJob {}

    /** Waits for the acknowledgements that are on their way, and throws if one was lost. */
    public function flush(): void {}

    /** @return array{ready: int, delayed: int, reserved: int} */
    public function depth(string $queue): array {}

    public function clear(string $queue): int {}
}

/**
 * A message that the worker holds. Freed before it is settled, it goes back to its queue.
 *
 * An `$amendment` has `displayName`, and may have `uuid`, `retryUntil` and `interrupted`.
 *
 * @internal For the crossqueue/laravel package.
 * @not-serializable
 */
final class ReservedJob
{
    private function __construct() {}

    /** @return array{string, string} What to do with the job, and with which class or reason. */
    public function action(): array {}

    /** @return array{string, string} The action for the name that a resolver gave. */
    public function route(?string $name): array {}

    /** @return array<string, mixed> */
    public function payload(): array {}

    public function data(): mixed {}

    public function wasInterrupted(): bool {}

    public function wasInterruptedRepeatedly(): bool {}

    public function isTask(): bool {}

    public function body(): string {}

    /** @return array<string, mixed> */
    public function properties(): array {}

    /** @return array<mixed> */
    public function headers(): array {}

    public function exchange(): string {}

    public function routingKey(): string {}

    /** @param array<string, mixed> $amendment */
    public function envelope(array $amendment): string {}

    /** Starts the acknowledgement; `QueueDriver::flush()` waits for it. */
    public function ack(): void {}

    /** Puts the message back as it came, without waiting. */
    public function handBack(): void {}

    /** @param array<string, mixed> $amendment */
    public function release(array $amendment, float $delay): void {}

    /**
     * Keeps a failed job on the broker until failed_jobs takes it.
     *
     * @param array<string, mixed> $amendment
     */
    public function keepUnrecorded(array $amendment, #[\SensitiveParameter] string $exception): void {}

    /** Sends a Celery task's result, and starts the steps after it. */
    public function answer(#[\SensitiveParameter] mixed $result): void {}

    public function answerFailure(string $name, #[\SensitiveParameter] string $message, string $location): void {}

    /**
     * @param array<string, mixed> $properties
     * @param array<mixed> $headers
     */
    public function reply(#[\SensitiveParameter] mixed $body, array $properties, array $headers): void {}
}

/**
 * The app's routes, for alias jobs on other drivers.
 *
 * @internal For the crossqueue/laravel package.
 * @not-serializable
 */
final class AliasRoutes
{
    /** @param array<mixed> $routes */
    public function __construct(array $routes) {}

    /** @return array{string, string} */
    public function action(string $alias): array {}
}
