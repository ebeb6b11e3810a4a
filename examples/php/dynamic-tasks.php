<?php

// Lists the functions of the worker in examples/dynamic-tasks, runs one, and repeats it.

declare(strict_types=1);

use Crossqueue\Celery;
use Crossqueue\Task;

$celery = new Celery(broker: (string) getenv('CELERY_BROKER_URL'), backend: (string) getenv('CELERY_RESULT_BACKEND'));

/** @var array{functions: list<array{name: string, doc: ?string}>} $listing */
$listing = $celery->send(new Task('dynamic.list'))->get(timeout: 60);
foreach ($listing['functions'] as $function) {
    printf("%s: %s\n", $function['name'], $function['doc'] ?? '');
}

$run = new Task('dynamic.run', kwargs: ['function' => 'jobs.prices.with_tax', 'args' => [1000]]);
printf("run: %d\n", (int) $celery->send($run)->get(timeout: 60));

$repeat = new Task('dynamic.repeat', kwargs: [
    'name' => 'prices',
    'function' => 'jobs.prices:with_tax',
    'every' => 0.5,
    'args' => [50],
]);
/** @var array{run_prefix: string} $series */
$series = $celery->send($repeat)->get(timeout: 60);
foreach ([1, 2] as $number) {
    printf("run %d: %d\n", $number, (int) $celery->result($series['run_prefix'] . $number)->get(timeout: 60));
}
printf("series: %s\n", $celery->result('series:prices')->state()->state);

$celery->send(new Task('dynamic.cancel', kwargs: ['name' => 'prices']))->get(timeout: 60);
printf("series: %s\n", $celery->result('series:prices')->state()->state);
