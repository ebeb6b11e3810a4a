<?php

declare(strict_types=1);

use Crossqueue\Job;

function dispatch_every_kind(): void
{
    $laravel = new Crossqueue\Laravel(setting('BROKER'), prefix: setting('PREFIX'), appKey: setting('APP_KEY'));
    $values = [
        'float' => 1.0,
        'text' => '订单😀',
        'decimal' => new Crossqueue\Decimal('1.10'),
        'uuid' => new Crossqueue\Uuid('0a000000-0000-4000-8000-000000000001'),
        'at' => new DateTimeImmutable('2030-01-02T03:04:05.000678+09:00'),
    ];
    $objects = [
        'tag' => 'objects',
        'public' => new Crossqueue\ModelId('App\Models\User', 2),
        'protected' => new Crossqueue\Collection(['a' => 1]),
        'private' => new Crossqueue\EnumCase('App\Colour', 'Red'),
    ];
    $next = Job::of('App\Jobs\RecordJob', ['tag' => 'chained']);
    $secret = ['tag' => 'encrypted', 'public' => new Crossqueue\Bytes("\xff\0")];

    echo
        $laravel->dispatch(Job::of(
            'App\Jobs\RecordJob',
            ['tag' => 'values', 'private' => $values, 'failTimes' => 1],
            tries: 2,
        )),
        "\n"
    ;
    $laravel->dispatch(Job::of('App\Jobs\RecordModelsJob', $objects, chain: [$next]));
    $laravel->dispatch(Job::of('App\Jobs\RecordJob', $secret, encrypted: true));
    $laravel
        ->dispatchAsync(Job::handler('App\Jobs\RecordHandler@handle', ['tag' => 'handler', ...$values], delay: 1))
        ->wait();
}
