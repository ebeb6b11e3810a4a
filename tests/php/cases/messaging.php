<?php

declare(strict_types=1);

use Crossqueue\Consumer;
use Crossqueue\InvalidInputException;
use Crossqueue\Publisher;

function publisher(): Publisher
{
    return new Publisher(setting('BROKER'), timeout: 120);
}

function consumer(mixed ...$settings): Consumer
{
    return new Consumer(setting('BROKER'), setting('QUEUE'), ...$settings, timeout: 120);
}

function test_a_delivery_is_settled_once(): void
{
    $consumer = consumer();
    publisher()->publish("\xff\0first", setting('QUEUE'));

    $consumer->receive(120)->requeue();
    $again = $consumer->receive(120);
    $again->ack();

    same(["\xff\0first", true, 2], [$again->message()->body(), $again->isRedelivered(), $again->deliveryCount()]);
    same(['', setting('QUEUE')], [$again->exchange(), $again->routingKey()]);
    thrown(InvalidInputException::class, $again->reject(...));
    same(null, $consumer->receive(0.1));
}

function test_a_delivery_outlives_its_consumer_and_goes_back_when_freed(): void
{
    publisher()->publish('kept', setting('QUEUE'));

    same('kept', consumer()->receive(120)->message()->body());
    consumer()->receive(120)->ack();

    same(0, consumer()->depth()['ready']);
}

function test_a_killed_consumer_loses_nothing(): void
{
    publisher()->publish('kept', setting('QUEUE'));
    $settings = str_starts_with(setting('BROKER'), 'redis') ? ['lease' => 1] : [];
    if (pcntl_fork() === 0) {
        $held = consumer(...$settings)->receive(120);
        posix_kill(getmypid(), $held === null ? SIGTERM : SIGKILL);
    }
    pcntl_wait($status);

    $delivery = consumer(...$settings)->receive(120);

    same([SIGKILL, 'kept', true], [pcntl_wtermsig($status), $delivery->message()->body(), $delivery->isRedelivered()]);
}

function test_a_child_cannot_settle_or_disturb_its_parents_delivery(): void
{
    publisher()->publish('mine', setting('QUEUE'));
    $consumer = consumer();
    $delivery = $consumer->receive(120);

    forked(static fn() => thrown(Crossqueue\ClosedException::class, $delivery->ack(...), 'forked'))();

    same(null, $consumer->receive(0.2));
    $delivery->ack();
}

function test_asynchronous_sends_keep_their_order_and_can_be_purged(): void
{
    $publisher = publisher();
    $sends = array_map(static fn(int $n) => $publisher->publishAsync("{$n}", setting('QUEUE')), range(1, 50));

    $publisher->close();

    same(array_fill(0, 50, true), array_map(static fn($send) => $send->isDone() && $send->wait() === null, $sends));
    $consumer = consumer(prefetch: 0);
    $first = $consumer->receive(120);
    same(['1', 49, 49], [$first->message()->body(), $consumer->depth()['ready'], $consumer->purge()]);
}

function test_a_signal_handler_ends_a_receive_and_nothing_is_lost(): void
{
    $consumer = consumer();
    pcntl_async_signals(true);
    pcntl_signal(SIGALRM, static fn() => throw new LogicException('alarm'));
    pcntl_alarm(1);

    thrown(LogicException::class, static fn() => $consumer->receive(3600));

    publisher()->publish('later', setting('QUEUE'));
    same('later', $consumer->receive(120)->message()->body());
}
