<?php

// Times what else PHP programs call, beside phpredis, php-amqplib and PHP's own functions, and prints a Markdown table.

declare(strict_types=1);

use Bench\ByHand;
use Bench\RabbitByHand;
use Bench\RedisByHand;
use Bench\Ship;
use Crossqueue\Canvas;
use Crossqueue\Celery;
use Crossqueue\Consumer;
use Crossqueue\Envelope;
use Crossqueue\Job;
use Crossqueue\LaravelEncoder;
use Crossqueue\Publisher;
use Crossqueue\Task;

error_reporting(E_ALL & ~E_DEPRECATED);
require 'PhpAmqpLib/autoload.php';
require __DIR__ . '/support.php';
foreach (['ByHand', 'RabbitByHand', 'RedisByHand', 'Ship'] as $class) {
    require __DIR__ . "/php/{$class}.php";
}

const SIZES = ['300 B' => 300, '256 KiB' => 256 << 10];

const BROKER_ROUNDS = 9;

function check(mixed $expected, mixed $found): void
{
    if ($expected !== $found) {
        throw new LogicException('the work was not done');
    }
}

/** `$times` has ours and the peer's, in microseconds. */
function row(string $work, string $peer, array $times): void
{
    [$ours, $theirs] = array_map(static fn($time) => $time < 1000
        ? sprintf('%.2f µs', $time)
        : sprintf('%.2f ms', $time / 1000), $times);
    printf("| %s | %s | %s | %s | %.2fx |\n", $work, $ours, $peer, $theirs, $times[1] / $times[0]);
}

/** `$read` must get `$payload` back from what each way returns. */
function race_checked(array $payload, Closure $read, Closure ...$ways): array
{
    array_map(static fn(Closure $way) => check($payload, $read($way())), $ways);

    return race(...$ways);
}

function codecs(string $size, array $payload): void
{
    $key = random_bytes(32);
    $appKey = 'base64:' . base64_encode($key);
    $unchanged = static fn(array $data) => $data;
    foreach (['a job class' => null, 'an encrypted job' => $key] as $what => $secret) {
        $encoder = new LaravelEncoder('redis', prefix: 'app-', appKey: $secret === null ? null : $appKey);
        $byHand = static fn() => (new Ship(...$payload))->encode($secret);
        $decode = static fn(string $body) => Envelope::decode($body, appKey: $secret === null ? null : $appKey)->data();
        $ours = static fn() => $encoder->encode(Job::of(Ship::class, $payload, encrypted: $secret !== null))->body();
        $peer = $secret === null ? '' : ', OpenSSL';
        row("Encode {$what}, {$size}", "`serialize`{$peer}", race_checked($payload, $decode, $ours, $byHand));
        $body = $byHand();
        $ways = [static fn() => $decode($body), static fn() => Ship::decode($body, $secret)];
        row("Decode {$what}, {$size}", "`unserialize`{$peer}", race_checked($payload, $unchanged, ...$ways));
    }
    $task = encode_by_hand('tasks.ship', $payload);
    $ways = [
        static fn() => Envelope::validate($task, transport: 'redis')->kwargs(),
        static fn() => decode_by_hand($task),
    ];
    row("Validate and decode a task, {$size}", '`json_decode`', race_checked($payload, $unchanged, ...$ways));
}

function microseconds(Closure $work): float
{
    $start = hrtime(true);
    $work();

    return (hrtime(true) - $start) / 1000;
}

/** The time for each of `$count` messages. A round counts only if the broker then holds them all. */
function race_storing(Consumer $counter, int $count, Closure ...$ways): array
{
    return medians(BROKER_ROUNDS, ...array_map(static fn(Closure $way) => static function () use (
        $way,
        $counter,
        $count,
    ) {
        $time = microseconds($way);
        check($count, $counter->purge());

        return $time / $count;
    }, $ways));
}

/** Gives what `$call` gave, each of `$count` times. */
function times(int $count, Closure $call): array
{
    return array_map($call, range(1, $count));
}

function wait_for_all(array $sends): void
{
    foreach ($sends as $send) {
        $send->wait();
    }
}

function sends(string $broker, ByHand $peer, Consumer $counter): void
{
    $celery = new Celery(broker: $peer->url, defaultQueue: $peer->queue);
    foreach (SIZES as $size => $bytes) {
        $payload = payload('nested', $bytes);
        $task = static fn() => new Task('tasks.ship', kwargs: $payload);
        [$few, $many] = $bytes > 300 ? [20, 20] : [500, 5000];
        row(
            "`send` to {$broker}, {$size}",
            $peer::NAME,
            race_storing(
                $counter,
                $few,
                static fn() => times($few, static fn() => $celery->send($task())),
                static fn() => times($few, static fn() => $peer->send($payload, 1)),
            ),
        );
        row(
            "`sendAsync` to {$broker}, {$size}",
            $peer::NAME,
            race_storing(
                $counter,
                $many,
                static fn() => wait_for_all(times($many, static fn() => $celery->sendAsync($task()))),
                static fn() => $peer->send($payload, $many),
            ),
        );
    }
    $payload = payload('nested', 300);
    row(
        "A group of 10,000 to {$broker}, each task",
        $peer::NAME,
        race_storing(
            $counter,
            10_000,
            static fn() => $celery->send(Canvas::group(times(
                10_000,
                static fn() => new Task('tasks.ship', kwargs: $payload),
            ))),
            static fn() => $peer->send($payload, 10_000),
        ),
    );
}

/** An open consumer would go on taking messages ahead, so each round makes one. The peer connects too. */
function consume(string $url, string $queue, int $count): int
{
    $consumer = new Consumer(broker: $url, queue: $queue);
    $sizes = times($count, static function () use ($consumer): int {
        $delivery = $consumer->receive(60);
        $size = strlen($delivery->message()->body());
        $delivery->ack();

        return $size;
    });
    $consumer->close();

    return array_sum($sizes);
}

function messages(string $broker, ByHand $peer, Consumer $counter): void
{
    $publisher = new Publisher(broker: $peer->url);
    foreach (SIZES as $size => $bytes) {
        [$body, $count] = [random_bytes($bytes), $bytes > 300 ? 30 : 2000];
        $publish = static fn() => wait_for_all(times($count, static fn() => $publisher->publishAsync(
            $body,
            $peer->queue,
        )));
        $times = race_storing($counter, $count, $publish, static fn() => $peer->publish($body, $count));
        row("`publishAsync` to {$broker}, {$size}", $peer::NAME, $times);
        if ($peer instanceof RedisByHand) {
            $times = race_storing($counter, $count, $publish, static fn() => $peer->publishInOneCommand($body, $count));
            row("`publishAsync` to {$broker}, {$size}", 'phpredis, one `RPUSH` for all', $times);
        }
        $drain = static fn(Closure $take) => static function () use ($take, $publish, $counter, $count, $bytes) {
            $publish();
            $time = microseconds(static fn() => check($count * $bytes, $take()));
            check(0, $counter->purge());

            return $time / $count;
        };
        row(
            "`receive` and `ack` from {$broker}, {$size}",
            $peer::NAME,
            medians(
                BROKER_ROUNDS,
                $drain(static fn() => consume($peer->url, $peer->queue, $count)),
                $drain(static fn() => (new ($peer::class)($peer->url, $peer->queue))->consume($count)),
            ),
        );
    }
}

echo "\n| Other calls from PHP | Crossqueue | Peer | The peer's | Ratio |\n|---|--:|---|--:|--:|\n";
mt_srand(1);
foreach (SIZES as $size => $bytes) {
    codecs($size, payload('nested', $bytes));
}
$queue = 'bench-' . uuid();
$peers = [
    'Redis' => new RedisByHand(getenv('LAB_REDIS_URL'), $queue),
    'RabbitMQ' => new RabbitByHand(getenv('LAB_RABBITMQ4_URL'), $queue),
];
foreach ($peers as $broker => $peer) {
    $counter = new Consumer(broker: $peer->url, queue: $queue, prefetch: 0);
    sends($broker, $peer, $counter);
    messages($broker, $peer, $counter);
}
$peers['RabbitMQ']->deleteQueue();
