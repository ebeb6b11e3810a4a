<?php

// Times the extension's encoding and decoding beside PHP's own JSON and base64, and prints Markdown tables.
// An argument seeds the payloads.

declare(strict_types=1);

use Crossqueue\CeleryEncoder;
use Crossqueue\Envelope;
use Crossqueue\Task;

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

/** The peer. It does a little less than Crossqueue, since it validates nothing and leaves out the arguments' repr. */
function encode_by_hand(string $task, array $kwargs): string
{
    $id = uuid();
    $embed = ['callbacks' => null, 'errbacks' => null, 'chain' => null, 'chord' => null];

    return json_encode([
        'body' => base64_encode(json_encode([[], $kwargs, $embed], JSON_FLAGS)),
        'content-encoding' => 'utf-8',
        'content-type' => 'application/json',
        'headers' => [
            'lang' => 'py',
            'task' => $task,
            'id' => $id,
            'root_id' => $id,
            'origin' => 'gen1@host',
            'retries' => 0,
        ],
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

/** The median time of each, in microseconds, over interleaved rounds. */
function race(Closure ...$rivals): array
{
    $calls = array_map(static fn($work) => (int) ceil(ROUND_NANOSECONDS / nanoseconds_a_call($work, 20)), $rivals);
    $rounds = array_map(static fn() => array_map(nanoseconds_a_call(...), $rivals, $calls), range(1, ROUNDS));

    return array_map(static function (int $rival) use ($rounds): float {
        $times = array_column($rounds, $rival);
        sort($times);

        return $times[intdiv(ROUNDS, 2)] / 1000;
    }, array_keys($rivals));
}

/** `$rivals` takes a payload, and gives our way and the peer's. `$read` gets the payload back from what either returns. */
function table(string $work, string $peer, Closure $rivals, Closure $read): void
{
    echo "\n| {$work} | Crossqueue | {$peer} | Ratio |\n|---|--:|--:|--:|\n";
    foreach (['300 B' => 300, '4 KiB' => 4 << 10, '256 KiB' => 256 << 10] as $size => $bytes) {
        foreach (['text', 'numbers', 'nested', 'non-ASCII'] as $shape) {
            $payload = payload($shape, $bytes);
            $ways = $rivals($payload);
            if (array_map(static fn(Closure $way) => $read($way()), $ways) !== [$payload, $payload]) {
                throw new LogicException('the two ways do not do the same work');
            }
            [$ours, $theirs] = race(...$ways);
            printf("| %s, %s | %.2f us | %.2f us | %.1fx |\n", $size, $shape, $ours, $theirs, $theirs / $ours);
        }
    }
}

mt_srand((int) ($argv[1] ?? 1));
$encoder = new CeleryEncoder('redis');
$unchanged = static fn(array $payload) => $payload;

table(
    'PHP values to a Redis envelope',
    '`json_encode`, `base64_encode`',
    static fn(array $payload) => [
        static fn() => $encoder->encode(new Task('tasks.ship', kwargs: $payload))->body(),
        static fn() => encode_by_hand('tasks.ship', $payload),
    ],
    decode_by_hand(...),
);

table(
    'A Celery envelope to PHP arrays',
    '`json_decode`, `base64_decode`',
    static function (array $payload): array {
        $envelope = encode_by_hand('tasks.ship', $payload);

        return [static fn() => Envelope::decode($envelope)->kwargs(), static fn() => decode_by_hand($envelope)];
    },
    $unchanged,
);

table(
    'A Laravel payload to PHP arrays',
    '`json_decode`',
    static function (array $payload): array {
        $job = json_encode([
            'uuid' => uuid(),
            'job' => 'App\Jobs\Ship@handle',
            'data' => $payload,
            'attempts' => 0,
        ], JSON_FLAGS);

        return [static fn() => Envelope::decode($job)->data(), static fn() => json_decode($job, true)['data']];
    },
    $unchanged,
);
