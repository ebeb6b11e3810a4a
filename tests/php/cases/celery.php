<?php

declare(strict_types=1);

use Crossqueue\BigInteger;
use Crossqueue\Bytes;
use Crossqueue\Canvas;
use Crossqueue\Decimal;
use Crossqueue\Task;
use Crossqueue\TaskFailedException;
use Crossqueue\Uuid;

enum Suit: string
{
    case Hearts = 'H';
}

function test_every_value_reaches_the_task_after_a_retry(): void
{
    $carbon = new class('1969-12-31 23:59:59.000678', new DateTimeZone('Asia/Tokyo')) extends DateTime implements
        JsonSerializable {
        public function jsonSerialize(): string
        {
            return 'not this';
        }
    };
    $values = [
        'None' => null,
        'True' => true,
        "'é订单😀\\x00'" => "é订单😀\0",
        "[[], {}, {'b': 1, '7': 'H'}]" => [[], new stdClass(), ['b' => 1, 7 => Suit::Hearts]],
        '-9223372036854775808' => PHP_INT_MIN,
        '1180591620717411303424' => new BigInteger('1180591620717411303424'),
        '[1.0, -0.0, 0.30000000000000004, nan, inf]' => [1.0, -0.0, 0.1 + 0.2, NAN, INF],
        "Decimal('1.10')" => new Decimal('1.10'),
        "UUID('0a000000-0000-4000-8000-000000000001')" => new Uuid('0A000000-0000-4000-8000-000000000001'),
        "b'\\xff\\x00'" => new Bytes("\xff\0"),
    ];

    $seen = celery()->send(new Task('tasks.describe_after_retry', array_values($values), ['at' => $carbon]))->get(120);

    same(array_map(strval(...), array_keys($values)), array_column($seen['args'], 'repr'));
    same(['1969-12-31T23:59:59.000678+09:00', 1], [$seen['kwargs']['at']['iso'], $seen['retries']]);
}

function test_a_destructor_that_throws_in_the_middle_of_a_send_stops_it(): void
{
    $owner = new stdClass();
    $owner->first = new class($owner) implements JsonSerializable {
        public function __construct(
            private stdClass $owner,
        ) {}

        public function jsonSerialize(): int
        {
            unset($this->owner->doomed);

            return 1;
        }
    };
    $owner->doomed = new class extends stdClass {
        public function __destruct()
        {
            throw new LogicException('mine');
        }
    };
    [$celery, $queue] = [celery(), setting('QUEUE') . '-unread'];

    thrown(LogicException::class, static fn() => $celery->sendAsync(new Task('a', [$owner], queue: $queue)));
    $celery->send(new Task('a', queue: $queue));

    same(1, (new Crossqueue\Consumer(broker: setting('BROKER'), queue: $queue))->purge());
}

function test_every_value_comes_back(): void
{
    $values = [
        [null, false, '订单', [], ['b' => 1, 7 => 2], PHP_INT_MAX, 1.0, -0.0, NAN],
        new BigInteger('-1180591620717411303424'),
        new Decimal('1.10'),
        new DateTimeImmutable('2030-01-02T03:04:05.000678-03:30'),
        new Uuid('0a000000-0000-4000-8000-000000000001'),
        new Bytes("\xff\0"),
    ];

    same($values, celery()->send(new Task('tasks.echo', [$values]))->get(120));
}

function test_an_empty_array_is_right_as_args_and_as_kwargs(): void
{
    $seen = celery()->send(new Task('tasks.describe', args: [], kwargs: []))->get(120);

    same(['args' => [], 'kwargs' => [], 'retries' => 0], $seen);
}

function test_options_and_routes_reach_the_worker(): void
{
    $celery = celery(defaultQueue: 'nowhere', routes: ['tasks.req*' => setting('QUEUE')]);
    $id = uniqid('own-');
    $task = new Task('tasks.request', id: $id, timeLimit: 90, softTimeLimit: 60.5, shadow: 'shown', headers: [
        'tenant' => 'a',
    ]);

    $seen = $celery->send($task)->get(120);

    same([$id, [90, 60.5], 'shown', 'a'], [
        $seen['id'],
        $seen['timelimit'],
        $seen['shadow'],
        $seen['headers']['tenant'],
    ]);
}

function test_a_remote_failure_is_an_exception(): void
{
    $result = celery()->send(new Task('tasks.fail', ['no stock']));

    $error = thrown(TaskFailedException::class, static fn() => $result->get(120), 'ValueError: no stock');

    same([$result->id(), 'FAILURE', 'ValueError', 'builtins', ['no stock']], [
        $error->getId(),
        $error->getState(),
        $error->getRemoteType(),
        $error->getRemoteModule(),
        $error->getRemoteArguments(),
    ]);
    holds(str_contains($error->getRemoteTraceback(), 'raise ValueError'), 'no traceback');
}

function test_a_chain_has_a_result_for_each_step(): void
{
    $steps = [
        new Task('tasks.add', [1, 2]),
        new Task('tasks.add', [10]),
        new Task('tasks.add', [5, 5], immutable: true),
    ];

    $result = celery()->send(Canvas::chain($steps));

    same(['chain', 10], [$result->kind(), $result->get(120)]);
    same([3, 13, 10], array_map(static fn($step) => $step->get(120), $result->parts()));
}

function test_a_workflow_gives_its_headers_to_its_tasks(): void
{
    $work = Canvas::chain([new Task('tasks.echo', [1]), new Task('tasks.request')], headers: ['tenant' => 'a']);

    same('a', celery()->send($work)->get(120)['headers']['tenant']);
}

function test_a_failed_step_fails_the_waiter(): void
{
    $result = celery()->send(Canvas::chain([new Task('tasks.missing'), new Task('tasks.echo')]));

    same(
        $result->parts()[0]->id(),
        thrown(TaskFailedException::class, static fn() => $result->get(120), 'NotRegistered')->getId(),
    );
}

function test_many_results_are_awaited_at_once(): void
{
    $celery = celery();
    $sends = array_map(static fn(int $n) => $celery->sendAsync(new Task('tasks.add', [$n, 1])), range(0, 19));

    $waits = array_map(static fn($send) => $send->wait()->getAsync(120), $sends);
    unset($sends);

    same(range(1, 20), array_map(static fn($wait) => $wait->wait(), $waits));
}
