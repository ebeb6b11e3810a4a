<?php

// Times the extension's encoding and decoding beside PHP's own JSON and base64, and prints Markdown tables.
// An argument seeds the payloads.

declare(strict_types=1);

use Crossqueue\CeleryEncoder;
use Crossqueue\Envelope;
use Crossqueue\Task;

require __DIR__ . '/support.php';
require __DIR__ . '/php/Line.php';

/** `$rivals` takes a payload, and gives our way and the peer's. `$read` gets the payload back from what either returns. */
function table(string $work, string $peer, Closure $rivals, Closure $read, array $moreShapes = []): void
{
    echo "\n| {$work} | Crossqueue | {$peer} | Ratio |\n|---|--:|--:|--:|\n";
    foreach (['300 B' => 300, '4 KiB' => 4 << 10, '256 KiB' => 256 << 10] as $size => $bytes) {
        foreach (['text', 'numbers', 'nested', 'non-ASCII', ...$moreShapes] as $shape) {
            $payload = payload($shape, $bytes);
            $ways = $rivals($payload);
            $plain = json_decode(json_encode($payload, JSON_FLAGS), true);
            if (array_map(static fn(Closure $way) => $read($way()), $ways) !== [$plain, $plain]) {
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
    ['objects'],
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
