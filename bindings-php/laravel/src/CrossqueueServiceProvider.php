<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Crossqueue\Driver\AliasRoutes;
use Crossqueue\Laravel\Celery\CeleryServiceProvider;
use Illuminate\Queue\Console\ClearCommand;
use Illuminate\Queue\Console\MonitorCommand;
use Illuminate\Queue\QueueManager;
use Illuminate\Support\ServiceProvider;

/** Adds the `crossqueue` queue driver, alias jobs on every other driver, and the Celery client. */
final class CrossqueueServiceProvider extends ServiceProvider
{
    private const CONFIG = __DIR__ . '/../config/crossqueue.php';

    #[\Override]
    public function register(): void
    {
        if (str_contains($this->app->version(), 'Lumen')) {
            $this->completeLumen();
        }
        $this->mergeConfigFrom(self::CONFIG, 'crossqueue');

        $this->app->register(CeleryServiceProvider::class);
        $this->app->singleton(AliasRoutes::class, static function (): AliasRoutes {
            Extension::ensureLoaded();

            return new AliasRoutes((array) config('crossqueue.routes'));
        });
        $this->callAfterResolving('queue', static function (QueueManager $queues): void {
            $queues->addConnector('crossqueue', static fn(): Connector => new Connector());
        });
    }

    public function boot(): void
    {
        if ($this->app->runningInConsole()) {
            $this->publishes([self::CONFIG => $this->app->basePath('config/crossqueue.php')], 'crossqueue-config');
        }
    }

    /** Lumen reads a config file only when it is asked to, and leaves out two of the queue's commands. */
    private function completeLumen(): void
    {
        foreach (['app', 'database', 'crossqueue'] as $name) {
            // @mago-expect analysis:non-existent-method
            $this->app->configure($name);
        }
        $this->commands([ClearCommand::class, MonitorCommand::class]);
    }
}
