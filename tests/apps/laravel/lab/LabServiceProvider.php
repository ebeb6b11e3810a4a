<?php

declare(strict_types=1);

namespace Lab;

use Illuminate\Support\ServiceProvider;

/** Adds a test's settings, tables and commands to the example app. */
final class LabServiceProvider extends ServiceProvider
{
    public function register(): void
    {
        config(json_decode(getenv('LAB_LARAVEL_CONFIG'), associative: true, flags: JSON_THROW_ON_ERROR));
    }

    public function boot(): void
    {
        $this->loadMigrationsFrom(__DIR__ . '/../migrations');
        $this->commands([EvalCommand::class]);
    }
}
