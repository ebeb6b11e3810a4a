<?php

declare(strict_types=1);

namespace Crossqueue;

/** What `Celery::send()` takes: a `Task` or a `Canvas`. */
interface Work {}

/** A call of a Celery task. It can be sent many times, and gets a fresh id each time unless it has one. */
final class Task implements Work
{
    /**
     * Durations are in seconds.
     *
     * @param list<mixed> $args
     * @param array<string, mixed> $kwargs
     * @param array<string, mixed>|null $headers
     * @param array<string, mixed>|null $properties AMQP properties, such as `app_id`.
     * @param 'zlib'|null $compression
     * @param bool|null $immutable In a workflow: whether it ignores the result of the step before.
     * @param list<Work>|null $link What runs after it succeeds.
     * @param list<Work>|null $linkError What runs after it fails.
     */
    public function __construct(
        public readonly string $name,
        #[\SensitiveParameter]
        public readonly array $args = [],
        #[\SensitiveParameter]
        public readonly array $kwargs = [],
        public readonly ?string $id = null,
        public readonly ?string $queue = null,
        public readonly ?string $exchange = null,
        public readonly ?string $routingKey = null,
        public readonly ?\DateTimeInterface $eta = null,
        public readonly int|float|null $countdown = null,
        public readonly ?\DateTimeInterface $expires = null,
        public readonly int|float|null $expiresIn = null,
        public readonly ?int $priority = null,
        public readonly int|float|null $timeLimit = null,
        public readonly int|float|null $softTimeLimit = null,
        public readonly ?bool $ignoreResult = null,
        public readonly ?string $shadow = null,
        public readonly ?string $parentId = null,
        public readonly ?string $rootId = null,
        public readonly ?int $retriesSoFar = null,
        #[\SensitiveParameter]
        public readonly ?array $headers = null,
        public readonly ?array $properties = null,
        public readonly ?string $compression = null,
        public readonly ?bool $immutable = null,
        public readonly ?array $link = null,
        public readonly ?array $linkError = null,
    ) {}

    /** @return array<string, mixed> */
    public function __debugInfo(): array {}
}

/** A workflow. Its `queue` and `headers` go to every task in it that sets none, and its `id` is that of its result. */
final class Canvas implements Work
{
    /** @var 'chain'|'group'|'chord' */
    public readonly string $kind;

    /** @var list<Work> */
    public readonly array $parts;

    public readonly ?Work $body;
    public readonly ?string $id;
    public readonly ?string $queue;

    /** @var list<Work>|null */
    public readonly ?array $link;

    /** @var list<Work>|null */
    public readonly ?array $linkError;

    /**
     * @var array<string, mixed>|null
     * @sensitive
     */
    public readonly ?array $headers;

    private function __construct() {}

    /**
     * Runs the parts in turn, passing each result to the next as its first argument.
     *
     * @param list<Work> $parts
     * @param list<Work>|null $link
     * @param list<Work>|null $linkError
     * @param array<string, mixed>|null $headers
     */
    public static function chain(
        array $parts,
        ?string $id = null,
        ?string $queue = null,
        ?array $link = null,
        ?array $linkError = null,
        #[\SensitiveParameter]
        ?array $headers = null,
    ): Canvas {}

    /**
     * Runs the parts side by side. Its result is the list of theirs.
     *
     * @param list<Work> $parts
     * @param list<Work>|null $link
     * @param list<Work>|null $linkError
     * @param array<string, mixed>|null $headers
     */
    public static function group(
        array $parts,
        ?string $id = null,
        ?string $queue = null,
        ?array $link = null,
        ?array $linkError = null,
        #[\SensitiveParameter]
        ?array $headers = null,
    ): Canvas {}

    /**
     * Runs the parts side by side, then `$body` with the list of their results. It needs the Redis backend.
     *
     * @param list<Work> $parts
     * @param list<Work>|null $link
     * @param list<Work>|null $linkError
     * @param array<string, mixed>|null $headers
     */
    public static function chord(
        array $parts,
        Work $body,
        ?string $id = null,
        ?string $queue = null,
        ?array $link = null,
        ?array $linkError = null,
        #[\SensitiveParameter]
        ?array $headers = null,
    ): Canvas {}

    /** @return array<string, mixed> */
    public function __debugInfo(): array {}
}
