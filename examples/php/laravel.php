<?php

// Dispatches a job to a Laravel app, from a program that has no Laravel.

declare(strict_types=1);

use Crossqueue\Job;
use Crossqueue\Laravel;

$laravel = new Laravel(broker: getenv('REDIS_URL'), prefix: getenv('REDIS_PREFIX'));

$uuid = $laravel->dispatch(Job::of('App\Jobs\SendInvoice', ['orderId' => 42], tries: 3, backoff: [5, 30]));
echo "dispatched {$uuid}\n";
