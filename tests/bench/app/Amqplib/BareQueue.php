<?php

declare(strict_types=1);

namespace App\Amqplib;

use Illuminate\Queue\Jobs\SyncJob;
use Illuminate\Queue\NullQueue;
use PhpAmqpLib\Channel\AMQPChannel;

/**
 * The most that any driver can do while it holds only the job that it runs: one write and one read a job, on the bare
 * socket. It parses no frame, and takes it on trust that a reply is one small message.
 */
final class BareQueue extends NullQueue
{
    /** @var resource */
    private $socket;

    private readonly string $get;

    private int $tag = 0;

    public function __construct(
        private readonly AMQPChannel $channel,
        private readonly string $name,
    ) {
        $this->socket = $channel->getConnection()->getIO()->getSocket();
        $this->get = $this->frame(pack('nnnCa*C', 60, 70, 0, strlen($name), $name, 0));
        stream_set_blocking($this->socket, true);
    }

    public function pop($queue = null): ?SyncJob
    {
        $ack = $this->tag === 0 ? '' : $this->frame(pack('nnJC', 60, 80, $this->tag, 0));
        $this->tag++;
        fwrite($this->socket, $ack . $this->get);
        $reply = fread($this->socket, 8192);
        $start = strpos($reply, '{"uuid"');

        return $start === false
            ? null
            : new DecodedJob($this->container, substr($reply, $start, -1), 'bare', $this->name);
    }

    private function frame(string $method): string
    {
        return pack('CnNa*C', 1, $this->channel->getChannelId(), strlen($method), $method, 0xCE);
    }
}
