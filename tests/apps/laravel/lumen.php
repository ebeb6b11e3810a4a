<?php

declare(strict_types=1);

// Lumen's artisan and bootstrap/app.php, on the example app's folders.

use Illuminate\Contracts\Console\Kernel;
use Illuminate\Contracts\Debug\ExceptionHandler;
use Laravel\Lumen\Application;
use Symfony\Component\Console\Input\ArgvInput;
use Symfony\Component\Console\Output\ConsoleOutput;

require_once 'Laravel/Lumen/autoload.php';
require_once 'Illuminate/Redis/autoload.php';
require_once 'Predis/autoload.php';

$app = new Application(dirname(__DIR__, 3) . '/examples/laravel-app');
$app->useStoragePath(env('LARAVEL_STORAGE_PATH'));
$app->withFacades();
$app->singleton(Kernel::class, Laravel\Lumen\Console\Kernel::class);
$app->singleton(ExceptionHandler::class, Laravel\Lumen\Exceptions\Handler::class);

// Lumen reads a file on first use, which would undo the settings of a test.
foreach (['app', 'cache', 'crossqueue', 'database', 'logging', 'queue'] as $name) {
    $app->configure($name);
}

$app->withEloquent();
$app->register(Illuminate\Redis\RedisServiceProvider::class);
foreach ((require __DIR__ . '/packages.php')['lab']['providers'] as $provider) {
    $app->register($provider);
}

exit($app->make(Kernel::class)->handle(new ArgvInput(), new ConsoleOutput()));
