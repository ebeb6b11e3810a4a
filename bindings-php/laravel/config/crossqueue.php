<?php

declare(strict_types=1);

// A producer reaches only what `routes`, `allow` and a queue's `fallback` name.
return [
    // From an alias, a Celery task's name or a `route_by` value to a job class or a Class@method:
    // 'orders.created' => App\Jobs\ImportOrder::class,
    'routes' => [],

    // The handlers that a producer may name itself: 'App\Jobs\Gateway\*@handle',
    'allow' => [],

    // 'orders' => [
    //     'bind' => ['shop' => ['order.*']],
    //     'route_by' => 'json:payload.kind',
    //     'fallback' => 'App\Jobs\GatewayJob@handle',
    //     'sources' => [['celery' => 'orders'], ['list' => 'gateway']],
    // ],
    'queues' => [],

    // Runs any Laravel job, signed or not, as a stock driver does. It is for draining an existing queue.
    'trust_unsigned' => env('CROSSQUEUE_TRUST_UNSIGNED', false),

    // Earlier values of APP_KEY, whose signatures still count. From Laravel 11, `app.previous_keys` count too.
    'previous_keys' => explode(',', (string) env('APP_PREVIOUS_KEYS', '')),

    // The Python side's `broker_url` and `result_backend`.
    'celery' => [
        'broker' => env('CELERY_BROKER_URL'),
        'backend' => env('CELERY_RESULT_BACKEND'),
    ],
];
