<?php

declare(strict_types=1);

return [
    'routes' => [
        'orders.import' => App\Jobs\ImportOrder::class,
    ],
    'allow' => ['App\Jobs\GatewayJob@handle'],
    'queues' => [
        'orders' => [
            'route_by' => 'json:kind',
            'bind' => ['shop' => ['order.*']],
            'sources' => [['celery' => 'orders']],
        ],
        'chat' => [
            'fallback' => 'App\Jobs\GatewayJob@handle',
        ],
    ],
];
