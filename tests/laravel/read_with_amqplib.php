<?php

// Declares a queue and its one-second delay queue as Laravel's RabbitMQ driver does, which RabbitMQ refuses if they
// exist with other arguments. Then prints the queue's next two messages. Arguments: the broker's URL, the queue.

declare(strict_types=1);

use PhpAmqpLib\Connection\AMQPStreamConnection;
use PhpAmqpLib\Wire\AMQPTable;

error_reporting(E_ALL & ~E_DEPRECATED);
require 'PhpAmqpLib/autoload.php';

[$url, $queue] = [parse_url($argv[1]), $argv[2]];
$channel = (new AMQPStreamConnection($url['host'], $url['port'], $url['user'], $url['pass']))->channel();
$channel->queue_declare($queue, passive: true);
$channel->queue_declare($queue, durable: true, auto_delete: false);
$arguments = new AMQPTable([
    'x-dead-letter-exchange' => '',
    'x-dead-letter-routing-key' => $queue,
    'x-message-ttl' => 1000,
    'x-expires' => 2000,
]);
$channel->queue_declare("{$queue}.delay.1000", durable: true, auto_delete: false, arguments: $arguments);

$messages = [];
$channel->basic_consume($queue, no_ack: true, callback: static function (object $message) use (&$messages): void {
    $messages[] = [
        'exchange' => $message->getExchange(),
        'routingKey' => $message->getRoutingKey(),
        'properties' => array_diff_key($message->get_properties(), ['application_headers' => null]),
        'headers' => $message->get('application_headers')->getNativeData(),
        'payload' => json_decode($message->getBody(), true, flags: JSON_THROW_ON_ERROR),
    ];
});
while (count($messages) < 2) {
    $channel->wait(timeout: 90);
}
echo json_encode($messages);
