<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Celery;

use Crossqueue\Celery;
use Crossqueue\ConfigurationException;
use Crossqueue\Laravel\Extension;
use Crossqueue\Laravel\Options;
use Illuminate\Support\ServiceProvider;

/** Binds `Crossqueue\Celery`, for the facade and for injection. */
final class CeleryServiceProvider extends ServiceProvider
{
    #[\Override]
    public function register(): void
    {
        $this->app->singleton(Celery::class, static function (): Celery {
            Extension::ensureLoaded();
            $settings = self::settings();
            if (!array_key_exists('broker', $settings)) {
                throw new ConfigurationException('Set CELERY_BROKER_URL, or celery.broker in config/crossqueue.php');
            }

            // @mago-expect analysis:mixed-argument
            return new Celery(...$settings);
        });
    }

    /** @return array<string, mixed> The constructor's arguments. A variable left blank in `.env` counts as unset. */
    public static function settings(): array
    {
        $settings = Options::camel((array) config('crossqueue.celery'));

        return array_filter($settings, static fn(mixed $value): bool => $value !== null && $value !== '');
    }
}
