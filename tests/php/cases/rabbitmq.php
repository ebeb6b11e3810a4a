<?php

declare(strict_types=1);

use Crossqueue\Consumer;
use Crossqueue\Outcome;
use Crossqueue\Publisher;
use Crossqueue\Task;

function test_a_rejected_message_follows_the_topology(): void
{
    [$url, $name] = [setting('BROKER'), setting('QUEUE')];
    $publisher = new Publisher($url);
    $publisher->declare(
        exchanges: [['name' => $name, 'type' => 'topic']],
        queues: [
            ['name' => $name, 'deadLetterExchange' => '', 'deadLetterRoutingKey' => "{$name}.dead"],
            ['name' => "{$name}.dead"],
        ],
        bindings: [['queue' => $name, 'exchange' => $name, 'routingKey' => 'order.*']],
    );

    $publisher->publish('paid', exchange: $name, routingKey: 'order.paid');
    $delivery = (new Consumer($url, $name))->receive(120);
    $delivery->reject();

    same([$name, 'order.paid'], [$delivery->exchange(), $delivery->routingKey()]);
    same(
        'rejected',
        (new Consumer($url, "{$name}.dead"))
            ->receive(120)
            ->message()
            ->headers()['x-death'][0]['reason'],
    );
}

function test_an_unroutable_send_fails_alone(): void
{
    $celery = celery();
    $send = static fn(int $n) => $celery->sendAsync(
        $n === 7 ? new Task('a', exchange: 'amq.direct', routingKey: uniqid()) : new Task('a'),
    );

    $sends = array_map($send, range(0, 99));

    $error = thrown(Crossqueue\UnroutableException::class, $sends[7]->wait(...));
    same([$sends[7]->id(), Outcome::NotStored], [$error->getId(), $error->getOutcome()]);
    unset($sends[7]);
    same(
        array_map(static fn($send) => $send->id(), $sends),
        array_map(static fn($send) => $send->wait()->id(), $sends),
    );
}

function test_a_full_queue_rejects(): void
{
    $full = ['arguments' => ['x-max-length' => 0, 'x-overflow' => 'reject-publish']];
    $publisher = new Publisher(setting('BROKER'), queueSettings: $full);

    thrown(Crossqueue\RejectedException::class, static fn() => $publisher->publish('x', setting('QUEUE')));
}

function test_a_wrong_password_is_named_and_not_shown(): void
{
    $celery = celery(broker: str_replace(':guest@', ':hunter2@', setting('BROKER')));

    $error = thrown(Crossqueue\AuthenticationException::class, static fn() => $celery->send(new Task('a')));

    holds(!str_contains((string) $error, 'hunter2'), 'the password is shown');
}

function test_a_request_gets_its_reply_or_times_out(): void
{
    $publisher = new Publisher(setting('BROKER'));
    $request = $publisher->requestAsync('ping', 120, setting('QUEUE'));

    $delivery = (new Consumer(setting('BROKER'), setting('QUEUE')))->receive(120);
    $delivery->reply("\xffpong", headers: ['n' => 1]);
    $delivery->ack();

    same(["\xffpong", ['n' => 1]], [$request->wait()->body(), $request->wait()->headers()]);
    thrown(Crossqueue\TimeoutException::class, static fn() => $publisher->request('ping', 0.2, setting('QUEUE')));
}

/** Sends on what pika published, for pika to judge. */
function forward(): void
{
    $delivery = (new Consumer(setting('BROKER'), setting('QUEUE')))->receive(120);
    $message = $delivery->message();
    same(new Crossqueue\Decimal('1.25'), $message->headers()['decimal']);
    same(1_893_553_445, $message->properties()['timestamp']->getTimestamp());

    (new Publisher(setting('BROKER')))->publish(
        $message->body(),
        $message->properties()['reply_to'],
        properties: $message->properties(),
        headers: $message->headers(),
    );
    $delivery->ack();
}
