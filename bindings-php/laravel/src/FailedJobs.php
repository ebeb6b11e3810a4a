<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Closure;
use Illuminate\Database\Connection;
use Illuminate\Database\DatabaseManager;
use Illuminate\Queue\Failed\DatabaseFailedJobProvider;
use Illuminate\Queue\Failed\DatabaseUuidFailedJobProvider;
use Illuminate\Queue\Failed\FailedJobProviderInterface;
use Illuminate\Queue\Failed\NullFailedJobProvider;
use Throwable;

/**
 * The app's store of failed jobs. It may share its connection with the job, and so the job's open transaction.
 *
 * @internal
 */
final class FailedJobs
{
    public static function provider(): FailedJobProviderInterface
    {
        /** @var FailedJobProviderInterface */
        return app('queue.failer');
    }

    /** Whether a row that is written now could still be rolled back. */
    public static function inTransaction(): bool
    {
        return (self::connection()?->transactionLevel() ?? 0) > 0;
    }

    public static function rollBack(): void
    {
        try {
            self::connection()?->rollBack(0);
        } catch (Throwable $error) {
            report($error);
        }
    }

    /** @param Closure(): void $announce Runs while the worker's listener writes no row. */
    public static function withoutRow(Closure $announce): void
    {
        $provider = self::provider();
        app()->instance('queue.failer', new NullFailedJobProvider());
        try {
            $announce();
        } finally {
            app()->instance('queue.failer', $provider);
        }
    }

    /** Null unless it is open already. */
    private static function connection(): ?Connection
    {
        $provider = self::provider();
        if (!$provider instanceof DatabaseFailedJobProvider && !$provider instanceof DatabaseUuidFailedJobProvider) {
            return null;
        }
        /** @var DatabaseManager $databases */
        $databases = app('db');
        $name = (string) config('queue.failed.database');

        return $databases->getConnections()[$name === '' ? $databases->getDefaultConnection() : $name] ?? null;
    }
}
