<?php

declare(strict_types=1);

return [
    'default' => 'sqlite',
    'connections' => [
        'sqlite' => ['driver' => 'sqlite', 'database' => storage_path('database.sqlite'), 'prefix' => ''],
    ],
    'migrations' => 'migrations',
    'redis' => [
        'client' => env('REDIS_CLIENT', extension_loaded('redis') ? 'phpredis' : 'predis'),
        'options' => ['prefix' => env('REDIS_PREFIX', 'shop-database-')],
        'default' => ['url' => env('REDIS_URL', 'redis://127.0.0.1:6379/0')],
    ],
];
