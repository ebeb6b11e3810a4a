<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Crossqueue\Driver\AliasRoutes;
use Illuminate\Queue\QueueManager;
use Illuminate\Support\ServiceProvider;

/** Adds the `crossqueue` queue driver, and alias jobs on every other driver. */
final class CrossqueueServiceProvider extends ServiceProvider
{
    private const CONFIG = __DIR__ . '/../config/crossqueue.php';

    #[\Override]
    public function register(): void
    {
        // Lumen reads a config file only when it is asked to.
        if (method_exists($this->app, 'configure')) {
            array_map([$this->app, 'configure'], ['app', 'database', 'crossqueue']);
        }
        $this->mergeConfigFrom(self::CONFIG, 'crossqueue');

        $this->app->singleton(AliasRoutes::class, static fn(): AliasRoutes => new AliasRoutes((array) config(
            'crossqueue.routes',
        )));
        if (class_exists(Celery\CeleryServiceProvider::class)) {
            $this->app->register(Celery\CeleryServiceProvider::class);
        }
        $this->callAfterResolving('queue', static function (QueueManager $queues): void {
            $queues->addConnector('crossqueue', static fn(): Connector => new Connector());
        });
    }

    public function boot(): void
    {
        if ($this->app->runningInConsole()) {
            $this->publishes([self::CONFIG => $this->app->configPath('crossqueue.php')], 'crossqueue-config');
        }
    }
}
