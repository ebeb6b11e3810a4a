<?php

// Dispatches each form of job to examples/laravel-app, from a program that has no Laravel.

declare(strict_types=1);

use Crossqueue\Collection;
use Crossqueue\EnumCase;
use Crossqueue\Job;
use Crossqueue\Laravel;

$laravel = new Laravel(broker: getenv('REDIS_URL'), prefix: getenv('REDIS_PREFIX'), appKey: getenv('APP_KEY'));
$message = ['payload' => ['from' => 'Ada', 'text' => 'Hello'], 'extra' => ['channel' => 'web']];

$laravel->dispatch(Job::of('App\Jobs\SendInvoice', ['orderId' => 42], tries: 3));
$laravel->dispatch(Job::handler('App\Jobs\GatewayJob@handle', $message));
$laravel->dispatch(Job::alias('orders.import', ['order_id' => 43, 'carrier' => 'courier']));

$properties = [
    'carrier' => new EnumCase('App\Enums\Carrier', 'Courier'),
    'pickUp' => new DateTimeImmutable('2030-01-02 09:00 +01:00'),
    'parcels' => new Collection(['A-1', 'A-2']),
];
$invoice = Job::of('App\Jobs\SendInvoice', ['orderId' => 44]);
$laravel->dispatch(Job::of('App\Jobs\ShipOrder', $properties, chain: [$invoice], encrypted: true));
