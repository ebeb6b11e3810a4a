<?php

declare(strict_types=1);

namespace App\Jobs\Gateway;

use Crossqueue\Laravel\CrossqueueJob;
use Lab\Recorder;
use Throwable;

/** Records all that a handler can see. It never calls `delete()`. */
final class Mirror
{
    public function handle(CrossqueueJob $job, mixed $data): void
    {
        Recorder::write([
            'event' => 'saw',
            'tag' => self::tag($data),
            'body' => bin2hex($job->body()),
            'properties' => $job->properties(),
            'headers' => $job->headers(),
            'exchange' => $job->exchange(),
            'routingKey' => $job->routingKey(),
        ]);
        Recorder::run($job, self::tag($data), $data['failTimes'] ?? 0, $data);
        if (array_key_exists('reply_to', $job->properties())) {
            $job->reply(['echo' => $data], headers: ['from' => 'laravel']);
        }
    }

    public function failed(mixed $data, Throwable $error): void
    {
        Recorder::failure(self::tag($data), $error);
    }

    private static function tag(mixed $data): mixed
    {
        return is_string($data) ? bin2hex($data) : $data['tag'] ?? null;
    }
}
