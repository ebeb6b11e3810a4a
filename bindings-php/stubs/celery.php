<?php

declare(strict_types=1);

namespace Crossqueue;

/**
 * Sends tasks and workflows to Celery workers. Objects with the same settings share one connection, which is made on
 * first use, lasts across requests, and is made anew in a forked child.
 *
 * @not-serializable
 */
class Celery
{
    /**
     * Durations are in seconds.
     *
     * @param string|list<string> $broker A URL, or several to fail over between.
     * @param string|null $backend The workers' `result_backend`: a Redis URL, or `rpc://`.
     * @param array<string, string|array<string, mixed>>|null $routes Queues by task name or `*` pattern.
     * @param array<string, mixed>|null $queueSettings How a missing RabbitMQ queue is created.
     * @param list<int>|null $prioritySteps
     * @throws ConfigurationException
     */
    public function __construct(
        #[\SensitiveParameter]
        string|array $broker,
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
     * Returns once the broker has the work.
     *
     * @throws CrossqueueException whose outcome says whether the broker may have it all the same.
     */
    public function send(Work $work): AsyncResult {}

    /**
     * Returns at once, unless more than `maxQueuedBytes` are waiting for the broker.
     *
     * @return Pending<AsyncResult>
     * @throws InvalidInputException
     */
    public function sendAsync(Work $work): Pending {}

    /**
     * What `send()` would send. It checks the work, and does no I/O.
     *
     * @throws InvalidInputException
     */
    public function encode(Work $work): Plan {}

    /**
     * The result of work that any process sent.
     *
     * @param string|array<string, mixed> $handle A task's id, or what `AsyncResult::handle()` returned.
     */
    public function result(string|array $handle): AsyncResult {}

    /** The result of a group that any client saved, Python's included. */
    public function restoreGroup(string $id): AsyncResult {}

    /** @return list<string> The workers that answer within `$timeout` seconds. It always takes that long. */
    public function ping(int|float $timeout): array {}

    /** @return array<string, list<string>> The task names of each worker that answers within `$timeout` seconds. */
    public function registered(int|float $timeout): array {}

    /** Finishes the asynchronous sends, and disconnects unless another object has the same settings. */
    public function close(): void {}
}

/**
 * The future result of a task or workflow.
 *
 * @not-serializable
 */
class AsyncResult
{
    private function __construct() {}

    /** The id of the task or group, or of a chain's last step. */
    public function id(): string {}

    /** @return 'task'|'group'|'chain' A chord is a chain of its group and its body. */
    public function kind(): string {}

    /** @return list<AsyncResult> A chain's steps, or a group's members. */
    public function parts(): array {}

    /** @return string|array<string, mixed> Plain data that `Celery::result()` takes, in any process. */
    public function handle(): string|array {}

    /**
     * Waits for the result, for ever when there is no timeout.
     *
     * @throws TaskFailedException as soon as any step on the way to it fails.
     * @throws TimeoutException
     */
    public function get(int|float|null $timeout = null): mixed {}

    /** @return Pending<mixed> The same wait, in the background. It is abandoned when nothing holds it. */
    public function getAsync(int|float|null $timeout = null): Pending {}

    /** A task's present state. */
    public function state(): TaskState {}

    /**
     * A task's states as they come, up to the final one. `$timeout` bounds the wait for each.
     *
     * @return \Iterator<int, TaskState>
     */
    public function updates(int|float|null $timeout = null): \Iterator {}

    /** Deletes the stored results. */
    public function forget(): void {}

    /** Tells the workers that are running now not to run it, or to kill it with `$signal` if it has started. */
    public function revoke(bool $terminate = false, ?string $signal = null): void {}
}

/** What a worker last reported about a task. */
final class TaskState
{
    /**
     * @param string $state `PENDING`, `STARTED`, `RETRY`, `SUCCESS`, `FAILURE`, `REVOKED`, or one of the task's own.
     * @param bool $ready Whether the state is final.
     * @param mixed $result The return value, the progress report or the exception, whichever the state has.
     */
    public function __construct(
        public readonly string $state,
        public readonly bool $ready,
        public readonly mixed $result = null,
        public readonly ?string $traceback = null,
        public readonly ?\DateTimeImmutable $dateDone = null,
    ) {}
}

/**
 * A task's states, for `foreach`. Moving on waits, and throws `TimeoutException` when no state comes.
 *
 * @implements \Iterator<int, TaskState>
 * @not-serializable
 */
final class Updates implements \Iterator
{
    private function __construct() {}

    public function rewind(): void {}

    public function valid(): bool {}

    public function current(): ?TaskState {}

    public function key(): int {}

    public function next(): void {}
}
