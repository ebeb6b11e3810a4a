<?php

declare(strict_types=1);

namespace Bench;

use Redis;

final class RedisByHand extends ByHand
{
    public const NAME = 'phpredis';

    private readonly Redis $redis;

    public function __construct(string $url, string $queue)
    {
        parent::__construct($url, $queue);
        $this->redis = new Redis();
        $this->redis->connect(parse_url($url, PHP_URL_HOST), parse_url($url, PHP_URL_PORT));
    }

    public function send(array $kwargs, int $count): void
    {
        $this->redis->lPush($this->queue, ...times($count, static fn() => encode_by_hand('tasks.ship', $kwargs)));
    }

    /** Each message has an outcome of its own, as with Crossqueue and the peers in Java and C. */
    public function publish(string $body, int $count): void
    {
        $pipeline = $this->redis->pipeline();
        times($count, fn() => $pipeline->rPush($this->queue, $body));
        $pipeline->exec();
    }

    public function publishInOneCommand(string $body, int $count): void
    {
        $this->redis->rPush($this->queue, ...array_fill(0, $count, $body));
    }

    /** Redis's pattern of a reliable queue. It leaves out handing back what a dead consumer held. */
    public function consume(int $count): int
    {
        return array_sum(times($count, function (): int {
            $body = $this->redis->brpoplpush($this->queue, "{$this->queue}:held", 60);
            $this->redis->lRem("{$this->queue}:held", $body, 1);

            return strlen($body);
        }));
    }
}
