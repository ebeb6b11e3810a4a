<?php

declare(strict_types=1);

namespace Bench;

/** The peer: one queue, reached with the broker's usual PHP client. A batch is pipelined, and ends when it is stored. */
abstract class ByHand
{
    public function __construct(
        public readonly string $url,
        public readonly string $queue,
    ) {}

    /** Sends a batch of Celery tasks, each encoded afresh. */
    abstract public function send(array $kwargs, int $count): void;

    abstract public function publish(string $body, int $count): void;

    /** Takes and acknowledges messages, so that a crash would lose none. It gives the sum of their sizes. */
    abstract public function consume(int $count): int;
}
