<?php

// What the PHP benchmarks share: payloads, the hand-written Celery envelope, and rounds.

declare(strict_types=1);

const ROUNDS = 15;

const ROUND_NANOSECONDS = 5_000_000;

const JSON_FLAGS = JSON_UNESCAPED_UNICODE | JSON_UNESCAPED_SLASHES | JSON_PRESERVE_ZERO_FRACTION | JSON_THROW_ON_ERROR;

const ENGLISH = "the order was shipped from our \"main\" warehouse and should arrive within three days.\n Please contact support if anything is missing, or reply to this message";

const WORLD = '订单已发货 预计三天内到达 заказ отправлен café Größe 🎉 ご注文 ありがとう order 42 ✓';

function sentence(string $vocabulary, int $length): string
{
    $words = explode(' ', $vocabulary);

    return implode(' ', array_map(static fn() => $words[array_rand($words)], range(1, $length)));
}

function item(string $shape, int $words): mixed
{
    return match ($shape) {
        'text' => sentence(ENGLISH, $words),
        'non-ASCII' => sentence(WORLD, intdiv($words, 2)),
        'numbers' => [mt_rand(0, 999), mt_rand(0, 1 << 41), mt_rand(0, 99_999) / 100.0, (mt_rand() / 1e9) - 1][mt_rand(
            0,
            3,
        )],
        'objects' => new Bench\Line(
            'SKU-' . mt_rand(0, 99_999),
            (object) ['amount' => mt_rand(0, 9999), 'currency' => 'EUR'],
        ),
        'nested' => [
            'sku' => 'SKU-' . mt_rand(0, 99_999),
            'quantity' => mt_rand(0, 9),
            'price' => ['amount' => mt_rand(0, 9999) / 100.0, 'currency' => 'EUR'],
            'gift' => mt_rand(0, 1) === 1,
            'tags' => ['sale', 'new'],
            'note' => null,
        ],
    };
}

/** Keyword arguments whose JSON has about `$bytes` bytes. */
function payload(string $shape, int $bytes): array
{
    $payload = ['id' => 1_234_567, 'tenant' => 'acme', 'items' => []];
    for (
        $size = strlen(json_encode($payload));
        $size < ($bytes * 0.95);
        $size += strlen(json_encode($item, JSON_FLAGS)) + 1
    ) {
        $item = item($shape, min(intdiv($bytes, 32), 100));
        $payload['items'][] = $item;
    }

    return $payload;
}

function uuid(): string
{
    $bytes = random_bytes(16);
    $bytes[6] = chr((ord($bytes[6]) & 0x0f) | 0x40);
    $bytes[8] = chr((ord($bytes[8]) & 0x3f) | 0x80);

    return vsprintf('%s%s-%s-%s-%s-%s%s%s', str_split(bin2hex($bytes), 4));
}

function task_body(array $kwargs): string
{
    $embed = ['callbacks' => null, 'errbacks' => null, 'chain' => null, 'chord' => null];

    return json_encode([[], $kwargs, $embed], JSON_FLAGS);
}

function task_headers(string $task, string $id): array
{
    return ['lang' => 'py', 'task' => $task, 'id' => $id, 'root_id' => $id, 'origin' => 'gen1@host', 'retries' => 0];
}

/** The peer. It does a little less than Crossqueue, since it validates nothing and leaves out the arguments' repr. */
function encode_by_hand(string $task, array $kwargs): string
{
    $id = uuid();

    return json_encode([
        'body' => base64_encode(task_body($kwargs)),
        'content-encoding' => 'utf-8',
        'content-type' => 'application/json',
        'headers' => task_headers($task, $id),
        'properties' => [
            'delivery_mode' => 2,
            'priority' => 0,
            'correlation_id' => $id,
            'delivery_info' => ['exchange' => '', 'routing_key' => 'celery'],
            'body_encoding' => 'base64',
            'delivery_tag' => uuid(),
        ],
    ], JSON_FLAGS);
}

function decode_by_hand(string $envelope): array
{
    return json_decode(base64_decode(json_decode($envelope, true)['body'], true), true)[1];
}

/** Unlike the clock, it does not count the time that other programs take. */
function processor_nanoseconds(): int
{
    $used = getrusage();
    $seconds = $used['ru_utime.tv_sec'] + $used['ru_stime.tv_sec'];

    return (($seconds * 1_000_000) + $used['ru_utime.tv_usec'] + $used['ru_stime.tv_usec']) * 1000;
}

function nanoseconds_a_call(Closure $work, int $calls): float
{
    $start = processor_nanoseconds();
    for ($call = 0; $call < $calls; $call++) {
        $work();
    }

    return (processor_nanoseconds() - $start) / $calls;
}

/** The median of what each rival gives, over interleaved rounds. */
function medians(int $rounds, Closure ...$rivals): array
{
    $figures = array_map(static fn() => array_map(static fn($round) => $round(), $rivals), range(1, $rounds));

    return array_map(static function (int $rival) use ($figures, $rounds): float {
        $own = array_column($figures, $rival);
        sort($own);

        return $own[intdiv($rounds, 2)];
    }, array_keys($rivals));
}

/** The median processor time of a call to each, in microseconds. */
function race(Closure ...$rivals): array
{
    return medians(ROUNDS, ...array_map(static function (Closure $work): Closure {
        $calls = (int) ceil(ROUND_NANOSECONDS / nanoseconds_a_call($work, 20));

        return static fn() => nanoseconds_a_call($work, $calls) / 1000;
    }, $rivals));
}
