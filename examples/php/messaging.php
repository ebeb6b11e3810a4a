<?php

// Plain RabbitMQ messaging: a topic exchange, a consumer, and a request with its reply.

declare(strict_types=1);

use Crossqueue\Consumer;
use Crossqueue\Publisher;

[$url, $queue, $exchange] = [getenv('AMQP_URL'), getenv('QUEUE'), getenv('EXCHANGE')];

$publisher = new Publisher(broker: $url);
$publisher->declare(
    exchanges: [['name' => $exchange, 'type' => 'topic']],
    queues: [['name' => $queue, 'maxPriority' => 5]],
    bindings: [['queue' => $queue, 'exchange' => $exchange, 'routingKey' => 'order.*']],
);
$publisher->publish(
    '{"orderId":42}',
    exchange: $exchange,
    routingKey: 'order.paid',
    properties: ['content_type' => 'application/json', 'priority' => 3],
    headers: ['tenant' => 'acme'],
);

$consumer = new Consumer(broker: $url, queue: $queue);
$delivery = $consumer->receive(timeout: 60);
echo "{$delivery->routingKey()} {$delivery->message()->body()} for {$delivery->message()->headers()['tenant']}\n";
$delivery->ack();

$request = $publisher->requestAsync('ping', timeout: 60, queue: $queue);
$question = $consumer->receive(timeout: 60);
$question->reply('pong');
$question->ack();
echo $request->wait()->body(), "\n";
