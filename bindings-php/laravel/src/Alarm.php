<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Closure;
use Illuminate\Queue\Worker;
use RuntimeException;
use Symfony\Component\Console\Input\ArgvInput;

/**
 * Bounds the app's code that runs inside `pop()`, before the worker has set its own alarm.
 *
 * @internal
 */
final class Alarm
{
    private const WORKER_DEFAULT = 60;

    /** A worker does not show its options to a queue. */
    private static ?int $workerTimeout = null;

    /**
     * Ends the worker as its own timeout does, unless `$build` returns in time.
     *
     * @template T
     * @param Closure(): T $build
     * @return T
     */
    public static function around(?int $seconds, Closure $build): mixed
    {
        // Only a worker that enforces timeouts has turned these on.
        if (!extension_loaded('pcntl') || !pcntl_async_signals()) {
            return $build();
        }
        self::$workerTimeout ??= (int) (new ArgvInput())->getParameterOption('--timeout', self::WORKER_DEFAULT);
        /** @var callable|int $handler */
        $handler = pcntl_signal_get_handler(SIGALRM);
        pcntl_signal(SIGALRM, self::ring(...));
        $pending = pcntl_alarm(max($seconds ?? self::$workerTimeout, 0));
        try {
            return $build();
        } finally {
            pcntl_alarm($pending);
            pcntl_signal(SIGALRM, $handler);
        }
    }

    private static function ring(): void
    {
        try {
            report(new RuntimeException("A job's resolver or constructor has timed out"));
            /** @var Worker $worker */
            $worker = app('queue.worker');
            $worker->kill(Worker::EXIT_ERROR);
        } finally {
            exit(Worker::EXIT_ERROR);
        }
    }
}
