<?php

// Obeys the commands that producer.py describes. Its argument is the options, as JSON.

declare(strict_types=1);

use Crossqueue\Celery;
use Crossqueue\Completions;
use Crossqueue\Consumer;
use Crossqueue\CrossqueueException;
use Crossqueue\Job;
use Crossqueue\Laravel;
use Crossqueue\Outcome;
use Crossqueue\Pending;
use Crossqueue\Publisher;
use Crossqueue\Task;

function outcome(Pending $send, string $id): string
{
    try {
        $send->wait();

        return 'stored -';
    } catch (CrossqueueException $error) {
        fwrite(STDERR, "{$error}\n");
        $outcome = $error->getOutcome() === Outcome::Unknown ? 'unknown' : 'not_stored';

        return (($error->getId() ?? $id) === $id ? $outcome : 'misnamed') . " {$error->getKind()}";
    }
}

/** @param Closure(int, string): Pending $begin */
function send(int $first, int $count, Closure $begin): void
{
    [$completions, $begun] = [new Completions(), []];
    $report = static function () use ($completions, &$begun): void {
        foreach ($completions->take() as $send) {
            [$number, $id, $start] = $begun[spl_object_id($send)];
            unset($begun[spl_object_id($send)]);
            printf("%d %s %d\n", $number, outcome($send, $id), intdiv(hrtime(true) - $start, 1_000_000));
        }
    };
    for ($number = $first; $number < ($first + $count); $number++) {
        [$id, $start] = [sprintf('00000000-0000-4000-8000-%012d', $number), hrtime(true)];
        $completions->add($send = $begin($number, $id));
        $begun[spl_object_id($send)] = [$number, $id, $start];
        $report();
    }
    while ($begun !== []) {
        [$readable, $none] = [[$completions->stream()], null];
        stream_select($readable, $none, $none, null);
        $report();
    }
}

$options = json_decode($argv[1], true);
[$queue, $backend] = [$options['queue'], $options['backend'] ?? null];
unset($options['queue'], $options['backend']);
$options['broker'] = explode(';', $options['broker']);
$celery = new Celery(...$options, backend: $backend, defaultQueue: $queue);
$laravel = new Laravel(...$options, prefix: '', defaultQueue: $queue);
$publisher = new Publisher(...$options);
$consumer = new Consumer(...$options, queue: $queue, lease: 2);

while (($line = fgets(STDIN)) !== false) {
    try {
        if ($line === "call\n") {
            $result = $celery->send(new Task('tasks.add', [2, 3]));
            echo "answer sent\n";
            echo "answer {$result->get()}\n";
            continue;
        }
        if ($line === "receive\n") {
            $delivery = $consumer->receive(600);
            $delivery->ack();
            echo "answer {$delivery->message()->body()}\n";
            continue;
        }
        [$first, $count, $form, $bytes] = sscanf($line, 'send %d %d %s %d');
        $padding = str_repeat('hunter2', intdiv($bytes, 7));
        $forms = $form === 'mix' ? ['task', 'job', 'plain'] : [$form];
        send($first, $count, static fn(int $number, string $id) => match ($forms[$number % count($forms)]) {
            'task' => $celery->sendAsync(new Task('tasks.echo', [$padding], id: $id)),
            'job' => $laravel->dispatchAsync(Job::of('App\Jobs\RecordJob', ['tag' => $padding], id: $id)),
            'plain' => $publisher->publishAsync($id . $padding, $queue),
        });
    } catch (CrossqueueException $error) {
        fwrite(STDERR, "{$error}\n");
        echo "answer {$error->getKind()}\n";
    }
}
