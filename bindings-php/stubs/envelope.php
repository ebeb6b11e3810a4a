<?php

declare(strict_types=1);

namespace Crossqueue;

/**
 * A Celery task, a Celery result or a Laravel job that you received with a client of your own.
 *
 * @not-serializable
 */
final class Envelope
{
    private function __construct() {}

    /**
     * Reads a message. Nothing in it is passed to `unserialize`.
     *
     * @param array<string, mixed>|null $properties The AMQP properties, such as `content_type`.
     * @param array<string, mixed>|null $headers The AMQP headers.
     * @param 'rabbitmq'|'redis'|'servicebus'|null $transport
     * @param string|null $appKey Laravel's `APP_KEY`, which opens an encrypted job.
     * @throws InvalidMessageException
     */
    public static function decode(
        #[\SensitiveParameter]
        string $body,
        ?array $properties = null,
        #[\SensitiveParameter]
        ?array $headers = null,
        ?string $transport = null,
        #[\SensitiveParameter]
        ?string $appKey = null,
        ?int $maxMessageBytes = null,
        ?int $maxDecompressedBytes = null,
        ?int $maxDepth = null,
    ): Envelope {}

    /**
     * Reads a message, and throws unless a stock worker would run it.
     *
     * @param array<string, mixed>|null $properties The AMQP properties, such as `content_type`.
     * @param array<string, mixed>|null $headers The AMQP headers.
     * @param 'rabbitmq'|'redis'|'servicebus'|null $transport
     * @param string|null $appKey Laravel's `APP_KEY`, which opens an encrypted job.
     * @throws InvalidMessageException
     */
    public static function validate(
        #[\SensitiveParameter]
        string $body,
        ?array $properties = null,
        #[\SensitiveParameter]
        ?array $headers = null,
        ?string $transport = null,
        #[\SensitiveParameter]
        ?string $appKey = null,
        ?int $maxMessageBytes = null,
        ?int $maxDecompressedBytes = null,
        ?int $maxDepth = null,
    ): Envelope {}

    /** @return 'celery'|'celery-result'|'laravel' */
    public function kind(): string {}

    /** The task's id, or the job's uuid. */
    public function id(): ?string {}

    /** The task's name, or the job's class, handler or alias. */
    public function name(): ?string {}

    /** A job's data or properties, a result's value, or a task's `['args' => ..., 'kwargs' => ...]`. */
    public function data(): mixed {}

    /** @return list<mixed> A Celery task's positional arguments. */
    public function args(): array {}

    /** @return array<string, mixed> A Celery task's keyword arguments. */
    public function kwargs(): array {}

    /** @return array<string, mixed> Everything but the data. */
    public function summary(): array {}
}
