<?php

// Calls Celery tasks and workflows. It needs a worker with tests/apps/celery's tasks.

declare(strict_types=1);

use Crossqueue\Canvas;
use Crossqueue\Celery;
use Crossqueue\Task;
use Crossqueue\TaskFailedException;

$celery = new Celery(
    broker: getenv('CELERY_BROKER_URL'),
    backend: getenv('CELERY_RESULT_BACKEND'),
    defaultQueue: getenv('QUEUE'),
);

$result = $celery->send(new Task('tasks.add', args: [2, 3], kwargs: ['scale' => 10], expiresIn: 600));
echo $result->get(timeout: 60), "\n";

try {
    $celery->send(new Task('tasks.fail', ['out of stock']))->get(timeout: 60);
} catch (TaskFailedException $failure) {
    echo "{$failure->getRemoteType()}: {$failure->getRemoteArguments()[0]}\n";
}

$parts = [new Task('tasks.add', [1, 2]), new Task('tasks.add', [3, 4])];
$total = $celery->send(Canvas::chord($parts, new Task('tasks.sum')));
echo $total->get(timeout: 60), ' from ', json_encode($total->parts()[0]->get(timeout: 60)), "\n";

foreach ($celery->send(new Task('tasks.progress', [3]))->updates(timeout: 60) as $update) {
    echo $update->state, ' ', json_encode($update->result), "\n";
}
