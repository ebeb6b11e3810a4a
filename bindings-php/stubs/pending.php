<?php

declare(strict_types=1);

namespace Crossqueue;

/**
 * An operation that goes on in the background. The script does not end before its sends have, and a failed send that
 * nothing waited for goes to PHP's error log.
 *
 * @template T
 * @not-serializable
 */
class Pending
{
    private function __construct() {}

    /** The id of the task or job, or a message's `message_id` if it has one. */
    public function id(): string {}

    /** Whether `wait()` would return or throw at once. */
    public function isDone(): bool {}

    /**
     * Waits for the end, and returns or throws what the blocking call would have.
     *
     * @return T
     * @throws CrossqueueException
     */
    public function wait(): mixed {}
}

/**
 * Tells an event loop, through one stream, which of its operations have ended.
 *
 * @not-serializable
 */
final class Completions
{
    public function __construct() {}

    /** @param Pending<mixed> $pending An operation to report, once. */
    public function add(Pending $pending): void {}

    /** @return resource A stream that is readable while `take()` has something. Select on it; do not read it. */
    public function stream(): mixed {}

    /** @return list<Pending<mixed>> The operations that have ended since the last call. It never waits. */
    public function take(): array {}
}
