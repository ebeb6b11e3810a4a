<?php

// Fibers that send tasks and await their results, on a loop that never blocks on the broker.

declare(strict_types=1);

use Crossqueue\Celery;
use Crossqueue\Completions;
use Crossqueue\Pending;
use Crossqueue\Task;

$celery = new Celery(getenv('CELERY_BROKER_URL'), getenv('CELERY_RESULT_BACKEND'), getenv('QUEUE'));
$completions = new Completions();
$waiting = new SplObjectStorage();

$await = static function (Pending $pending) use ($completions, $waiting): mixed {
    $completions->add($pending);
    $waiting[$pending] = Fiber::getCurrent();
    Fiber::suspend();

    return $pending->wait();
};

foreach ([1, 2, 3] as $n) {
    (new Fiber(static function () use ($celery, $await, $n): void {
        $result = $await($celery->sendAsync(new Task('tasks.add', [$n, $n])));
        echo $await($result->getAsync(timeout: 60)) . "\n";
    }))->start();
}

while (count($waiting) > 0) {
    [$readable, $none] = [[$completions->stream()], null];
    stream_select($readable, $none, $none, null);
    foreach ($completions->take() as $pending) {
        $fiber = $waiting[$pending];
        unset($waiting[$pending]);
        $fiber->resume();
    }
}
