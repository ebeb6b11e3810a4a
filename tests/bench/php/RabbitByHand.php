<?php

declare(strict_types=1);

namespace Bench;

use Closure;
use PhpAmqpLib\Channel\AMQPChannel;
use PhpAmqpLib\Connection\AMQPStreamConnection;
use PhpAmqpLib\Message\AMQPMessage;
use PhpAmqpLib\Wire\AMQPTable;
use RuntimeException;

/** Messages are persistent and mandatory, and each is confirmed. */
final class RabbitByHand extends ByHand
{
    public const NAME = 'php-amqplib';

    private const CROSSQUEUES_PREFETCH = 16;

    private readonly AMQPChannel $channel;

    public function __construct(string $url, string $queue)
    {
        parent::__construct($url, $queue);
        ['host' => $host, 'port' => $port, 'user' => $user, 'pass' => $pass] = parse_url($url);
        $this->channel = (new AMQPStreamConnection($host, $port, $user, $pass))->channel();
        $this->channel->queue_declare($queue, durable: true, auto_delete: false);
        $this->channel->basic_qos(0, self::CROSSQUEUES_PREFETCH, false);
        $this->channel->confirm_select();
        $fail = static fn() => throw new RuntimeException('not stored');
        $this->channel->set_nack_handler($fail);
        $this->channel->set_return_listener($fail);
    }

    public function deleteQueue(): void
    {
        $this->channel->queue_delete($this->queue);
    }

    public function send(array $kwargs, int $count): void
    {
        $this->confirmed($count, static function () use ($kwargs): AMQPMessage {
            $id = uuid();

            return new AMQPMessage(task_body($kwargs), [
                'content_type' => 'application/json',
                'content_encoding' => 'utf-8',
                'correlation_id' => $id,
                'delivery_mode' => 2,
                'application_headers' => new AMQPTable(task_headers('tasks.ship', $id)),
            ]);
        });
    }

    public function publish(string $body, int $count): void
    {
        $this->confirmed($count, static fn() => new AMQPMessage($body, ['delivery_mode' => 2]));
    }

    public function consume(int $count): int
    {
        $sizes = [];
        $tag = $this->channel->basic_consume($this->queue, callback: static function ($message) use (&$sizes): void {
            $sizes[] = strlen($message->getBody());
            $message->ack();
        });
        while (count($sizes) < $count) {
            $this->channel->wait();
        }
        $this->channel->basic_cancel($tag);

        return array_sum($sizes);
    }

    private function confirmed(int $count, Closure $message): void
    {
        times($count, fn() => $this->channel->basic_publish($message(), '', $this->queue, mandatory: true));
        $this->channel->wait_for_pending_acks_returns();
    }
}
