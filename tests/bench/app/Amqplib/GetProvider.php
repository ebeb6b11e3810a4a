<?php

declare(strict_types=1);

namespace App\Amqplib;

use Illuminate\Queue\Connectors\ConnectorInterface;
use Illuminate\Support\ServiceProvider;
use PhpAmqpLib\Connection\AMQPStreamConnection;

/** Adds the `amqplib` driver, the peer of ours on RabbitMQ, and with `bare` its limit. */
final class GetProvider extends ServiceProvider implements ConnectorInterface
{
    public function boot(): void
    {
        $this->app->make('queue')->addConnector('amqplib', fn() => $this);
    }

    public function connect(array $config): GetQueue|BareQueue
    {
        $url = parse_url($config['url']);
        $connection = new AMQPStreamConnection($url['host'], $url['port'], $url['user'], $url['pass']);

        $class = $config['bare'] ?? false ? BareQueue::class : GetQueue::class;

        return new $class($connection->channel(), $config['queue']);
    }
}
