<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Illuminate\Support\Str;

/** Turns Laravel's configuration into the extension's options. */
final class Options
{
    /** `.env` has only text, and the extension takes numbers for these. */
    private const NUMBERS = '/^(timeout|heartbeat|retry_after|result_expires|wait_replicas|max_\w+|\w+_timeout)$/';

    /**
     * @param array<mixed> $config With keys in snake case.
     * @return array<string, mixed>
     */
    public static function camel(array $config): array
    {
        $options = [];
        foreach (array_keys($config) as $key) {
            $isNumber = preg_match(self::NUMBERS, (string) $key) === 1 && is_numeric($config[$key]);
            $options[Str::camel((string) $key)] = match (true) {
                $isNumber => +$config[$key],
                $key === 'queue_settings' => self::camel((array) $config[$key]),
                default => $config[$key],
            };
        }

        return $options;
    }
}
