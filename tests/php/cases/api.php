<?php

declare(strict_types=1);

use Crossqueue\Canvas;
use Crossqueue\Celery;
use Crossqueue\CeleryEncoder;
use Crossqueue\ClosedException;
use Crossqueue\ConfigurationException;
use Crossqueue\Consumer;
use Crossqueue\Envelope;
use Crossqueue\InvalidInputException;
use Crossqueue\InvalidMessageException;
use Crossqueue\Job;
use Crossqueue\Laravel;
use Crossqueue\Task;

function test_descriptions_are_immutable_and_reusable(): void
{
    $task = new Task('tasks.add', args: [1, 2], queue: 'math');
    $encoder = new CeleryEncoder('redis');

    thrown(Error::class, static fn() => $task->queue = 'other', 'readonly');
    thrown(Error::class, static fn() => $task->extra = 1, 'dynamic');
    thrown(InvalidInputException::class, static fn() => $task->__construct('other'), 'immutable');
    thrown(InvalidInputException::class, static fn() => $encoder->__construct('redis'), 'immutable');
    holds($encoder->encode($task)->id() !== $encoder->encode($task)->id(), 'the id was reused');
    same(['tasks.add', [1, 2], [], 'math'], [$task->name, $task->args, $task->kwargs, $task->queue]);
}

function test_descriptions_survive_serialization_and_clients_refuse_it(): void
{
    $work = Canvas::chord([new Task('a', [1])], new Task('b', kwargs: ['x' => Job::alias('c', tries: 2)]));

    same($work, unserialize(serialize($work)));
    thrown(Exception::class, static fn() => serialize(new Celery('redis://user:hunter2@127.0.0.1:1')), 'not allowed');
    thrown(Error::class, static fn() => clone new CeleryEncoder('redis'), 'uncloneable');
}

function test_arguments_are_checked_as_php_checks_its_own(): void
{
    thrown(TypeError::class, static fn() => new Task('a', priority: '3'), '($priority) must be of type ?int, string');
    thrown(TypeError::class, static fn() => new Task('a', eta: new stdClass()), '?DateTimeInterface');
    thrown(TypeError::class, static fn() => (new CeleryEncoder('redis'))->encode(Job::alias('a')), 'Crossqueue\Work');
    thrown(Error::class, static fn() => new Task('a', priorty: 3), 'Unknown named parameter');
    thrown(ArgumentCountError::class, static fn() => new Task());
    // A call from PHP's own code is not strict.
    same(3, (new ReflectionClass(Task::class))->newInstance('a', priority: '3')->priority);
}

function test_a_workflow_names_the_part_that_is_not_work(): void
{
    $encoder = new CeleryEncoder('redis');
    $work = Canvas::chain([new Task('a'), Canvas::group([new Task('b'), 'c'])]);

    same('chain[1].group[1]', thrown(InvalidInputException::class, static fn() => $encoder->encode($work))->getPath());
    $filtered = Canvas::group(array_filter([null, new Task('a'), null, new Task('b')]));
    same(2, count($encoder->encode($filtered)->steps()));
    thrown(InvalidInputException::class, static fn() => $encoder->encode($filtered)->body(), 'steps()');
    for ($depth = 0; $depth < 2000; $depth++) {
        $filtered = Canvas::chain([$filtered]);
    }
    thrown(InvalidInputException::class, static fn() => $encoder->encode($filtered), 'nested too deeply');
}

function test_an_exception_carries_the_details(): void
{
    $body = json_encode(['job' => 'A@b', 'data' => [], 'uuid' => 'u']);

    $error = thrown(InvalidMessageException::class, static fn() => Envelope::validate($body, transport: 'redis'));

    same(['invalid_message', 'attempts', false], [$error->getKind(), $error->getPath(), $error->isRetryable()]);
    same("attempts: {$error->getReason()} ({$error->getConsequence()})", $error->getMessage());
    same(__FILE__, $error->getFile());
}

function test_no_secret_is_dumped_or_traced(): void
{
    same(['0', '1000'], [ini_get('zend.exception_ignore_args'), ini_get('zend.exception_string_param_max_len')]);
    $url = 'redis://user:hunter2@127.0.0.1:1';
    $celery = new Celery($url, backend: $url);
    $task = new Task('a', ['hunter2'], ['key' => 'hunter2', 'bad' => STDIN], headers: ['key' => 'hunter2']);

    $shown = print_r([
        [
            $celery,
            $celery->result('id'),
            new Consumer($url, 'q'),
            $task,
            Canvas::chain([$task], headers: ['key' => 'hunter2']),
        ],
        [Job::alias('a', 'hunter2'), Job::of('A', ['key' => 'hunter2'], headers: ['key' => 'hunter2'])],
        thrown(InvalidInputException::class, static fn() => $celery->send($task))->getTrace()[0],
        ...array_map(static fn(Throwable $error) => [(string) $error, $error->getTrace()[0]], [
            thrown(ConfigurationException::class, static fn() => new Celery("x{$url}")),
            thrown(
                ConfigurationException::class,
                static fn() => new Laravel($url, prefix: '', appKey: 'hunter2', cipher: 'x'),
            ),
            thrown(TypeError::class, static fn() => Job::alias('a', 'hunter2', tries: [])),
            thrown(InvalidMessageException::class, static fn() => Envelope::decode('hunter2')),
        ]),
    ], return: true);

    holds(!str_contains($shown, 'hunter2'), $shown);
}

function test_a_closed_client_throws(): void
{
    $celery = new Celery('redis://127.0.0.1:1');

    $celery->close();
    $celery->close();

    thrown(ClosedException::class, static fn() => $celery->send(new Task('a')));
    $unconstructed = (new ReflectionClass(Celery::class))->newInstanceWithoutConstructor();
    thrown(ClosedException::class, static fn() => $unconstructed->send(new Task('a')));
}

function test_no_thread_starts_before_the_first_send(): void
{
    $celery = new Celery('amqp://127.0.0.1:1', backend: 'redis://127.0.0.1:1');
    $celery->encode(new Task('a'));

    same(1, count(glob('/proc/self/task/*')));
}
