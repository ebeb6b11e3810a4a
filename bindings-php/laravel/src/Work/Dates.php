<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use DateTimeInterface;
use Illuminate\Support\Carbon;
use ReflectionClass;

/** @internal */
final class Dates
{
    /** The first second of the year 10000. A larger number is milliseconds, or no time at all. */
    private const LATEST_TIMESTAMP = 253_402_300_800;

    /**
     * Reads text that names a day, or Unix seconds.
     *
     * @param class-string<DateTimeInterface> $type
     */
    public static function read(string $type, string|int|float $value): ?DateTimeInterface
    {
        $isDate = is_string($value) ? self::namesDay($value) : abs($value) < self::LATEST_TIMESTAMP;
        $class = new ReflectionClass(interface_exists($type) ? Carbon::class : $type);

        return $isDate ? $class->newInstance(is_string($value) ? $value : sprintf('@%.6F', $value)) : null;
    }

    /** PHP would read "" as now, and February 30 as a day in March. */
    private static function namesDay(string $text): bool
    {
        $parsed = date_parse($text);

        return (
            $parsed['error_count'] === 0
            && $parsed['warning_count'] === 0
            && $parsed['day'] !== false
            && $parsed['year'] !== false
        );
    }
}
