<?php

declare(strict_types=1);

namespace Lab;

use DateTimeInterface;
use Illuminate\Contracts\Queue\Job;
use Illuminate\Database\Eloquent\Model;
use Illuminate\Support\Collection;
use RuntimeException;
use Throwable;

/** Appends what jobs were given to records.jsonl, in a form that loses no type and no bit. */
final class Recorder
{
    /** Records a run. The first `$failTimes` runs of a job throw, counted across `queue:retry`. */
    public static function run(Job $job, mixed $tag, int $failTimes, mixed $data): void
    {
        $run = ['tag' => $tag, 'job' => $job->resolveName(), 'uuid' => $job->uuid(), 'attempt' => $job->attempts()];
        $fails = $failTimes > 0 && self::countRun([$tag, $job->uuid()]) <= $failTimes;
        self::write(['event' => $fails ? 'threw' : 'ran', ...$run, 'data' => self::describe($data)]);
        if ($fails) {
            throw new RuntimeException('failed on purpose');
        }
    }

    public static function failure(mixed $tag, Throwable $error): void
    {
        self::write(['event' => 'failed', 'tag' => $tag, 'error' => $error::class, 'message' => $error->getMessage()]);
    }

    public static function write(array $record): void
    {
        $line = json_encode($record, JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_SUBSTITUTE, depth: 4096);
        file_put_contents(storage_path('records.jsonl'), $line . "\n", FILE_APPEND | LOCK_EX);
    }

    public static function describe(mixed $value): array
    {
        $details = match (true) {
            is_float($value) => ['repr' => var_export($value, return: true), 'bits' => bin2hex(pack('E', $value))],
            is_string($value) => ['repr' => $value, 'hex' => bin2hex($value)],
            is_array($value) => self::entries($value),
            $value instanceof DateTimeInterface => ['iso' => $value->format('Y-m-d\TH:i:s.uP')],
            $value instanceof Model => self::entries($value->getAttributes()),
            $value instanceof Collection => self::entries($value->all()),
            is_object($value) => self::entries(get_object_vars($value)),
            default => ['repr' => json_encode($value)],
        };

        return ['type' => get_debug_type($value), ...$details];
    }

    private static function entries(array $entries): array
    {
        return ['keys' => array_keys($entries), 'items' => array_map(self::describe(...), $entries)];
    }

    private static function countRun(array $identity): int
    {
        $tally = storage_path('runs-' . sha1(serialize($identity)));
        file_put_contents($tally, '.', FILE_APPEND);

        return strlen(file_get_contents($tally));
    }
}
