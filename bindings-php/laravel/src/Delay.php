<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use DateInterval;
use DateTimeInterface;
use Illuminate\Support\Carbon;

/** @internal */
final class Delay
{
    /** Any of Laravel's spellings of a delay. Its own `secondsUntil` drops fractions, which would run a job early. */
    public static function seconds(mixed $delay): float
    {
        if (!is_object($delay)) {
            return max(0.0, (float) $delay);
        }
        $now = Carbon::now();
        $due = $delay instanceof DateInterval ? $now->toDateTimeImmutable()->add($delay) : $delay;

        return $due instanceof DateTimeInterface
            ? max(0.0, (float) $due->format('U.u') - (float) $now->format('U.u'))
            : 0.0;
    }
}
