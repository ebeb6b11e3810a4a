<?php

declare(strict_types=1);

use Crossqueue\Canvas;
use Crossqueue\CrossqueueException;
use Crossqueue\Envelope;
use Crossqueue\Job;
use Crossqueue\Task;
use Crossqueue\Work;

/** A vector's value in PHP. PHP sends an empty map as an object, and receives it as an array. */
function native(mixed $value, array|object $emptyMap = new stdClass()): mixed
{
    if (!is_array($value) && !is_object($value)) {
        return $value;
    }
    $entries = (array) $value;
    $text = reset($entries);

    return match (key($entries)) {
        null => is_array($value) ? [] : $emptyMap,
        '$integer' => new Crossqueue\BigInteger($text),
        '$float' => ['NaN' => NAN, 'Infinity' => INF, '-Infinity' => -INF][$text] ?? (float) $text,
        '$decimal' => new Crossqueue\Decimal($text),
        '$instant' => new DateTimeImmutable(str_replace('Z', '+00:00', $text)),
        '$uuid' => new Crossqueue\Uuid($text),
        '$bytes' => new Crossqueue\Bytes(base64_decode($text, true)),
        default => array_map(static fn(mixed $item) => native($item, $emptyMap), $entries),
    };
}

function work(array $description): Work
{
    $each = static fn(string $key) => (
        array_key_exists($key, $description) ? array_map(work(...), $description[$key]) : null
    );
    $options = [
        ...((array) ($description['options'] ?? [])),
        'link' => $each('link'),
        'linkError' => $each('linkError'),
    ];

    return match (array_key_first($description)) {
        'task' => new Task(
            $description['task'],
            $description['args'] ?? [],
            (array) ($description['kwargs'] ?? []),
            ...$options,
        ),
        'chain' => Canvas::chain($each('chain'), ...$options),
        'group' => Canvas::group($each('group'), ...$options),
        'chord' => Canvas::chord($each('chord'), work($description['body']), ...$options),
    };
}

function job(array $description): Job
{
    $options = (array) ($description['options'] ?? []);
    $chain = array_key_exists('chain', $description) ? array_map(job(...), $description['chain']) : null;

    return match (array_key_first($description)) {
        'class' => Job::of($description['class'], (array) ($description['properties'] ?? []), $chain, ...$options),
        'handler' => Job::handler($description['handler'], $description['data'] ?? null, ...$options),
        'alias' => Job::alias($description['alias'], $description['data'] ?? null, ...$options),
    };
}

function check_vectors(string $file, Closure $run): void
{
    $lines = file(__DIR__ . "/../../vectors/{$file}.jsonl");
    holds(count($lines) > 20, 'the vectors are missing');
    foreach (array_map(json_decode(...), $lines) as $case) {
        try {
            $actual = $run($case);
        } catch (CrossqueueException $error) {
            $actual = ['error' => [
                'kind' => $error->getKind(),
                'path' => $error->getPath(),
                'text' => $error->getMessage(),
            ]];
        }
        same([$case->name => native($case->expected, [])], [$case->name => $actual]);
    }
}

function test_encoding_gives_the_shared_bytes_and_errors(): void
{
    check_vectors('encode', static function (object $case): array {
        [$settings, $description] = [native($case->settings), native($case->description)];
        $plan = $case->framework === 'celery'
            ? (new Crossqueue\CeleryEncoder(...$settings))->encode(work($description))
            : (new Crossqueue\LaravelEncoder(...$settings))->encode(job($description));
        $asVector = static function (array $step): array {
            $body = $step['body'] ?? '';

            return [...$step, 'body' => mb_check_encoding($body) ? $body : new Crossqueue\Bytes($body)];
        };

        return ['id' => $plan->id(), 'steps' => array_map($asVector, $plan->steps())];
    });
}

function test_validation_gives_the_shared_data_and_errors(): void
{
    check_vectors('validate', static function (object $case): array {
        $envelope = Envelope::validate((string) native($case->body), ...native($case->options, []));

        return [
            'kind' => $envelope->kind(),
            'id' => $envelope->id(),
            'name' => $envelope->name(),
            'data' => $envelope->data(),
        ];
    });
}
