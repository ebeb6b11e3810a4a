<?php

// Runs one function of a file in this folder: php support.php FILE FUNCTION.

declare(strict_types=1);

/** Numbers must have the same type and bits, and objects the same class and properties. */
function same(mixed $expected, mixed $actual): void
{
    [$expected, $actual] = [var_export($expected, true), var_export($actual, true)];
    holds($expected === $actual, "expected {$expected}\nbut got {$actual}");
}

// @mago-expect lint:no-boolean-flag-parameter
function holds(bool $condition, string $complaint): void
{
    if (!$condition) {
        throw new AssertionError($complaint);
    }
}

/**
 * @template T of Throwable
 * @param class-string<T> $class
 * @return T
 */
function thrown(string $class, Closure $action, string $text = ''): Throwable
{
    try {
        $action();
    } catch (Throwable $error) {
        holds($error instanceof $class && str_contains($error->getMessage(), $text), "unexpected {$error}");

        return $error;
    }

    throw new AssertionError("no {$class} was thrown");
}

function eventually(Closure $probe): mixed
{
    for ($deadline = time() + 120; !($value = $probe()); usleep(20_000)) {
        holds(time() < $deadline, 'waited for two minutes');
    }

    return $value;
}

function setting(string $name): string
{
    return (string) getenv("CASE_{$name}");
}

function celery(mixed ...$settings): Crossqueue\Celery
{
    return new Crossqueue\Celery(...[
        'broker' => setting('BROKER'),
        'backend' => setting('BACKEND') === '' ? null : setting('BACKEND'),
        'defaultQueue' => setting('QUEUE'),
        'timeout' => 120,
        ...$settings,
    ]);
}

/** The reply to a command, from the test's own Redis server, over a connection that is not the extension's. */
function redis(string $command): string
{
    $socket = stream_socket_client('tcp://127.0.0.1:' . parse_url(setting('BROKER'), PHP_URL_PORT));
    fwrite($socket, "{$command}\r\n");
    $line = rtrim(fgets($socket));

    return $line[0] === '$' ? stream_get_contents($socket, max(0, (int) substr($line, 1))) : substr($line, 1);
}

/** Runs `$body` in a child, and returns a function that waits for it to succeed. */
function forked(Closure $body): Closure
{
    $child = pcntl_fork();
    if ($child === 0) {
        $body();
        exit(0);
    }

    return static function () use ($child): void {
        pcntl_waitpid($child, $status);
        same(0, $status);
    };
}

function resident_bytes(): int
{
    return (int) explode(' ', file_get_contents('/proc/self/statm'))[1] * 4096;
}

error_reporting(E_ALL);
set_error_handler(static fn(int $level, string $message) => throw new ErrorException($message, 0, $level));
require __DIR__ . "/{$argv[1]}.php";
$argv[2]();
echo "passed\n";
