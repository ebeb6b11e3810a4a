<?php

// The broker is a Redis server that only these tests use, so they may stall it.

declare(strict_types=1);

use Crossqueue\Completions;
use Crossqueue\Outcome;
use Crossqueue\Task;

function stall(): void
{
    redis('CLIENT PAUSE 600000 WRITE');
}

function queued(): int
{
    return (int) redis('LLEN ' . setting('QUEUE'));
}

function is_readable_within(Completions $completions, float $seconds): bool
{
    [$read, $none] = [[$completions->stream()], null];

    return stream_select($read, $none, $none, 0, (int) ($seconds * 1e6)) === 1;
}

function test_an_event_loop_runs_while_the_broker_stalls(): void
{
    [$celery, $completions, $waiting, $sent] = [celery(), new Completions(), [], []];
    stall();
    for ($n = 0; $n < 200; $n++) {
        $fiber = new Fiber(static function () use ($celery, $completions, &$waiting, &$sent): void {
            $send = $celery->sendAsync(new Task('a'));
            $completions->add($send);
            $waiting[$send->id()] = Fiber::getCurrent();
            Fiber::suspend();
            $sent[] = $send->wait()->id();
        });
        $fiber->start();
    }

    for ($tick = 0; $tick < 5; $tick++) {
        same([false, []], [is_readable_within($completions, 0.05), $completions->take()]);
    }
    redis('CLIENT UNPAUSE');
    while (count($sent) < 200 && is_readable_within($completions, 120)) {
        array_map(static fn($send) => $waiting[$send->id()]->resume(), $completions->take());
    }

    same([array_keys($waiting), 200, false], [$sent, queued(), is_readable_within($completions, 0)]);
}

function test_an_operation_that_has_ended_is_reported_once(): void
{
    [$completions, $send] = [new Completions(), celery()->sendAsync(new Task('a'))];
    $send->wait();

    $completions->add($send);
    $completions->add($send);

    holds(is_readable_within($completions, 120) && $completions->take() === [$send], 'it was not reported');
    same([], $completions->take());
}

function test_a_full_send_queue_makes_the_caller_wait(): void
{
    $celery = celery(maxQueuedBytes: 10_000, timeout: 1);
    stall();

    $small = $celery->sendAsync(new Task('a'));
    same(false, $small->isDone());
    $large = $celery->sendAsync(new Task('a', [str_repeat('x', 20_000)]));

    same(true, $large->isDone());
    thrown(Crossqueue\CrossqueueException::class, $large->wait(...));
    same(
        Outcome::Unknown,
        thrown(Crossqueue\CrossqueueException::class, $small->wait(...), $small->id())->getOutcome(),
    );
}

function test_a_broker_that_is_down_is_a_retryable_failure(): void
{
    $unused = stream_socket_server('tcp://127.0.0.1:0');
    $address = stream_socket_get_name($unused, false);
    fclose($unused);
    $celery = celery(broker: "redis://{$address}", timeout: 0.3);

    $error = thrown(Crossqueue\ConnectionException::class, static fn() => $celery->send(new Task('a', id: 'mine')));

    same([Outcome::NotStored, true, 'mine'], [$error->getOutcome(), $error->isRetryable(), $error->getId()]);
}

function test_every_call_ends_by_its_deadline_when_the_broker_is_silent(): void
{
    $listener = stream_socket_server('tcp://127.0.0.1:0');
    $address = stream_socket_get_name($listener, false);
    $calls = [];
    foreach (["redis://{$address}", "amqp://{$address}"] as $url) {
        $celery = celery(broker: $url, backend: "redis://{$address}", timeout: 1);
        $consumer = new Crossqueue\Consumer($url, 'q', timeout: 1);
        $calls = [
            ...$calls,
            static fn() => $celery->send(Crossqueue\Canvas::chord([new Task('a')], new Task('b'))),
            static fn() => $celery->result('id')->get(1),
            static fn() => $celery->ping(1),
            $celery->result('id')->state(...),
            $celery->result('id')->revoke(...),
            static fn() => $consumer->receive(1),
            $consumer->depth(...),
        ];
    }

    $children = array_map(
        static fn(Closure $call) => forked(static function () use ($call): void {
            $start = microtime(true);
            thrown(Crossqueue\CrossqueueException::class, $call);
            // Most of this is for a busy machine.
            holds((microtime(true) - $start) < 6, 'it ended late');
        }),
        $calls,
    );

    array_map(static fn(Closure $join) => $join(), $children);
}

function test_an_alarm_handler_can_use_the_client_and_end_a_stalled_send(): void
{
    $celery = celery(timeout: 3600);
    $celery->send(new Task('a'));
    stall();
    pcntl_async_signals(true);
    pcntl_signal(SIGALRM, static function () use ($celery): void {
        redis('CLIENT UNPAUSE');
        $celery->send(new Task('from.the.handler'));

        throw new LogicException('timed out');
    });
    pcntl_alarm(1);

    thrown(LogicException::class, static fn() => $celery->send(new Task('a')), 'timed out');

    same(3, queued());
}

function test_a_handler_that_returns_lets_the_wait_go_on(): void
{
    $id = uniqid();
    pcntl_async_signals(true);
    pcntl_signal(SIGALRM, static function () use ($id): void {
        $report = "'{\"status\":\"SUCCESS\",\"result\":5,\"task_id\":\"{$id}\"}'";
        array_map(static fn(string $verb) => redis("{$verb} celery-task-meta-{$id} {$report}"), ['SET', 'PUBLISH']);
    });
    pcntl_alarm(1);

    same(5, celery()->result($id)->get());
}

function test_parent_and_children_send_with_distinct_ids(): void
{
    $celery = celery();
    $before = $celery->sendAsync(new Task('a'));
    $before->wait();
    $send = static fn() => array_map(static fn() => $celery->send(new Task('a')), range(1, 10));
    $child = static function () use ($send, $before): void {
        $send();
        thrown(Crossqueue\ClosedException::class, $before->wait(...), 'forked');
    };

    $children = [forked($child), forked($child), forked(static fn() => null)];
    array_map(static fn(Closure $join) => $join(), $children);
    $send();

    $headers = array_map(static fn() => json_decode(redis('LPOP ' . setting('QUEUE')))->headers, range(1, queued()));
    $distinct = static fn(string $header) => count(array_unique(array_column($headers, $header)));
    same([31, 3], [$distinct('id'), $distinct('origin')]);
}

function test_closing_one_client_leaves_another_with_the_same_settings_open(): void
{
    [$first, $second] = [celery(), celery()];
    $first->send(new Task('a'));

    $first->close();
    $second->send(new Task('a'));
    $second->close();
    celery()->send(new Task('a'));

    same(3, queued());
}

function test_idle_connections_are_bounded(): void
{
    for ($tenant = 0; $tenant < 100; $tenant++) {
        celery(origin: "tenant{$tenant}")->send(new Task('a'));
    }

    eventually(static fn() => count(glob('/proc/self/fd/*')) < 50);
    same(100, queued());
}

function test_memory_is_flat_over_many_sends(): void
{
    $completions = new Completions();
    $round = static function (int $batches) use ($completions): array {
        for ($batch = 0; $batch < $batches; $batch++) {
            array_map(static fn() => $completions->add(celery()->sendAsync(new Task('a'))), range(1, 50));
            celery()->send(new Task('a'));
            $completions->take();
        }

        return [memory_get_usage(), resident_bytes()];
    };

    [$before, $after] = [$round(40), $round(200)];

    holds(($after[0] - $before[0]) < 30_000 && ($after[1] - $before[1]) < 600_000, json_encode([$before, $after]));
}

/** One object of each class that has methods of its own. */
function specimens(): array
{
    [$url, $queue, $encoder] = [setting('BROKER'), setting('QUEUE'), new Crossqueue\CeleryEncoder('redis')];
    $sending = celery()->sendAsync(new Task('a'));
    $delivery = ($consumer = new Crossqueue\Consumer($url, $queue))->receive(120);
    $driver = new Crossqueue\Driver\QueueDriver(['url' => $url, 'prefix' => '', 'appKeys' => [str_repeat('k', 32)]]);
    ($laravel = new Crossqueue\Laravel($url, prefix: ''))->dispatch($job = Crossqueue\Job::alias('a', queue: $queue));

    return [
        ...[celery(), $sending, $result = $sending->wait(), $result->state(), $result->updates(), new Completions()],
        ...[$task = new Task('a'), Crossqueue\Canvas::chain([$task]), $job, $laravel, new Crossqueue\Publisher($url)],
        ...[$encoder, $plan = $encoder->encode($task), Crossqueue\Envelope::decode($plan->body())],
        ...[$consumer, $delivery, $delivery->message(), new Crossqueue\LaravelEncoder('rabbitmq')],
        ...[$driver, $driver->pop($queue, 120), new Crossqueue\Driver\AliasRoutes([]), new Crossqueue\Bytes('')],
        ...[new Crossqueue\EnumCase('A', 'B'), new Crossqueue\ModelId('A', 1), new Crossqueue\Collection([])],
        new Crossqueue\TaskFailedException(),
    ];
}

function test_a_panic_in_any_method_is_an_exception(): void
{
    [$specimens, $count] = [specimens(), 0];
    foreach ((new ReflectionExtension('crossqueue'))->getClasses() as $class) {
        $specimen = current(array_filter($specimens, $class->isInstance(...)));
        foreach ($class->isInterface() || $class->isEnum() ? [] : $class->getMethods() as $method) {
            if ($method->class !== $class->name) {
                continue;
            }
            holds($specimen !== false, "no specimen of {$class->name}");
            putenv("CROSSQUEUE_PANIC_IN={$method->name}");
            thrown(Crossqueue\InternalException::class, static fn() => $method->invoke($specimen), 'forced by a test');
            $count++;
        }
    }

    holds($count > 100, "only {$count} methods");
    celery()->send(new Task('a'));
}

function wait_for_sigterm(): void
{
    pcntl_async_signals(true);
    pcntl_signal(SIGTERM, static fn() => exit(7));
    $result = celery()->result('never');
    thrown(Crossqueue\TimeoutException::class, static fn() => $result->get(0.01));
    echo "waiting\n";
    $result->get();
}

function test_a_signal_during_a_call_that_throws_reaches_its_handler(): void
{
    [$result, $heard] = [celery()->result('never'), 0];
    pcntl_async_signals(true);
    pcntl_signal(SIGALRM, static function () use (&$heard): void {
        $heard++;
    });

    // PHP itself drops a signal that comes in the microseconds of a throw, so one of the three may be lost.
    for ($sent = 0; $sent < 3 && $heard === 0; $sent++) {
        pcntl_alarm(1);
        for ($end = microtime(true) + 1.2; microtime(true) < $end;) {
            thrown(Crossqueue\TimeoutException::class, static fn() => $result->get(0.04));
        }
    }

    same(1, $heard);
}

function wait_for_the_time_limit(): void
{
    set_time_limit(3600);
    register_shutdown_function(static fn() => celery()->send(new Task('from.shutdown')));
    wait_for_sigterm();
}

function send_and_leave(): void
{
    array_map(static fn() => celery()->sendAsync(new Task('a')), range(1, 500));
}

function fail_and_leave(): void
{
    redis('SET ' . setting('QUEUE') . ' not-a-list');
    celery()->sendAsync(new Task('a', id: 'unheard'));
    thrown(Crossqueue\CrossqueueException::class, celery()->sendAsync(new Task('a', id: 'noticed'))->wait(...));
}
