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
    // A send that finds the queue full blocks the script, which cannot see the earlier ones end meanwhile.
    // Those are timed up to the start of that call, and the call itself in full.
    $report = static function (int $blockedSince = PHP_INT_MAX) use ($completions, &$begun): void {
        foreach ($completions->take() as $send) {
            [$number, $id, $start] = $begun[spl_object_id($send)];
            unset($begun[spl_object_id($send)]);
            $end = $start < $blockedSince ? min($blockedSince, hrtime(true)) : hrtime(true);
            printf("%d %s %d\n", $number, outcome($send, $id), intdiv($end - $start, 1_000_000));
        }
    };
    for ($number = $first; $number < ($first + $count); $number++) {
        [$id, $start] = [sprintf('00000000-0000-4000-8000-%012d', $number), hrtime(true)];
        $completions->add($send = $begin($number, $id));
        $begun[spl_object_id($send)] = [$number, $id, $start];
        $report($start);
    }
    while ($begun !== []) {
        [$readable, $none] = [[$completions->stream()], null];
        stream_select($readable, $none, $none, null);
        $report();
    }
}

function timed(Closure $call): string
{
    [$start, $kind] = [hrtime(true), '-'];
    try {
        $call();
    } catch (CrossqueueException $error) {
        fwrite(STDERR, "{$error}\n");
        $kind = $error->getKind();
    }

    return sprintf('%s %d', $kind, intdiv(hrtime(true) - $start, 1_000_000));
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
        if (str_starts_with($line, 'time ')) {
            [$call, $milliseconds] = sscanf($line, 'time %s %d');
            $timeout = $milliseconds / 1000;
            $answer = timed(static fn() => match ($call) {
                'receive' => $consumer->receive($timeout)?->ack(),
                'ping' => $celery->ping($timeout),
                'get' => $celery->result($queue)->get($timeout),
                'request' => $publisher->request('', timeout: $timeout, queue: $queue),
                'close-celery' => $celery->close(),
                'close-publisher' => $publisher->close(),
                'close-consumer' => $consumer->close(),
            });
            echo "answer {$answer}\n";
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
