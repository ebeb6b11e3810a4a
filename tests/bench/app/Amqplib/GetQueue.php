<?php

declare(strict_types=1);

namespace App\Amqplib;

use Illuminate\Contracts\Queue\Queue as QueueContract;
use Illuminate\Queue\Queue;
use LogicException;
use PhpAmqpLib\Channel\AMQPChannel;
use PhpAmqpLib\Message\AMQPMessage;

/** One durable queue of persistent messages, declared once. A job costs one `basic.get` and one `basic.ack`. */
final class GetQueue extends Queue implements QueueContract
{
    public function __construct(
        private readonly AMQPChannel $channel,
        private readonly string $name,
    ) {
        $channel->queue_declare($name, durable: true, auto_delete: false);
        $channel->confirm_select();
    }

    public function size($queue = null): int
    {
        return $this->channel->queue_declare($this->name, passive: true)[1];
    }

    public function push($job, $data = '', $queue = null): void
    {
        $this->pushRaw($this->createPayload($job, $this->name, $data));
    }

    public function pushRaw($payload, $queue = null, array $options = []): void
    {
        $properties = ['delivery_mode' => AMQPMessage::DELIVERY_MODE_PERSISTENT, 'content_type' => 'application/json'];
        $this->channel->basic_publish(new AMQPMessage($payload, $properties), routing_key: $this->name);
        $this->channel->wait_for_pending_acks();
    }

    public function later($delay, $job, $data = '', $queue = null): never
    {
        throw new LogicException('the benchmark delays no job');
    }

    public function pop($queue = null): ?GetJob
    {
        $message = $this->channel->basic_get($this->name);

        return $message === null ? null : new GetJob($message, $this, $this->name);
    }
}
