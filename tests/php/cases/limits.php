<?php

// Values past the default limits, in a process whose memory is capped, the extension's own included.

declare(strict_types=1);

use Crossqueue\Canvas;
use Crossqueue\Celery;
use Crossqueue\Collection;
use Crossqueue\Envelope;
use Crossqueue\InvalidInputException;
use Crossqueue\InvalidMessageException;
use Crossqueue\Job;
use Crossqueue\Laravel;
use Crossqueue\Publisher;
use Crossqueue\Task;

const NOWHERE = 'amqp://127.0.0.1:1';

same('', exec('prlimit --data=' . (256 << 20) . ' --pid=' . getmypid() . ' 2>&1'));

function wrapped(mixed $value, int $times, Closure $wrap): mixed
{
    return array_reduce(range(1, $times), $wrap, $value);
}

function assert_refused(mixed $value, string $reason): void
{
    [$celery, $laravel, $publisher] = [new Celery(NOWHERE), new Laravel(NOWHERE), new Publisher(NOWHERE)];
    $sends = [
        static fn() => $celery->send(new Task('a', [$value])),
        static fn() => $celery->send(new Task('a', headers: ['x' => $value])),
        static fn() => $laravel->dispatch(Job::of('A', ['x' => $value])),
        static fn() => $laravel->dispatch(Job::handler('A@b', $value)),
        static fn() => $laravel->dispatch(Job::alias('a', $value)),
        static fn() => $publisher->publish('', 'q', headers: ['x' => $value]),
    ];
    foreach ($sends as $send) {
        $message = thrown(InvalidInputException::class, $send, $reason)->getMessage();
        holds(strlen($message) < 500 && !str_contains($message, 'hunter2'), substr($message, 0, 500));
    }
}

function test_a_cycle(): void
{
    [$array, $object] = [['hunter2'], new stdClass()];
    $array[] = &$array;
    $array[] = &$array;
    $object->left = $object;
    $object->right = $object;

    assert_refused($array, 'contains itself');
    assert_refused($object, 'contains itself');
}

function test_deep_nesting(): void
{
    assert_refused(wrapped('hunter2', 10_000, static fn($inner) => [$inner]), 'nested too deeply');
}

function test_a_text_over_the_size_limit(): void
{
    assert_refused(str_repeat('hunter2', 5_000_000), 'bytes');
}

function test_a_list_that_holds_one_list_many_times_over(): void
{
    assert_refused(wrapped(str_repeat('hunter2', 20), 6, static fn($inner) => array_fill(0, 1000, $inner)), 'bytes');
}

function test_a_collection_or_a_workflow_that_multiplies(): void
{
    $text = str_repeat('x', 1000);
    $collection = wrapped($text, 40, static fn($inner) => new Collection([$inner, $inner]));
    $workflow = wrapped(new Task('a', [$text]), 40, static fn($inner) => Canvas::group([$inner, $inner]));

    thrown(
        InvalidInputException::class,
        static fn() => (new Laravel(NOWHERE))->dispatch(Job::of('A', ['x' => $collection])),
        'bytes',
    );
    thrown(InvalidInputException::class, static fn() => (new Celery(NOWHERE))->send($workflow), 'bytes');
}

function test_a_message_that_is_too_deep_or_too_large(): void
{
    $decode = static fn(string $data) => static fn() => Envelope::decode("{\"job\":\"A@b\",\"data\":{$data}}");

    thrown(InvalidMessageException::class, $decode(str_repeat('[', 1_000_000)), 'nested too deeply');
    thrown(InvalidMessageException::class, $decode('"' . str_repeat('x', 20 << 20) . '"'), 'bytes');
}
