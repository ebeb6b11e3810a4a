<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\Job;
use Lab\Recorder;
use Throwable;

/** A `Class@method` handler. Its data may hold `tag` and `failTimes`. */
final class RecordHandler
{
    public function handle(Job $job, mixed $data): void
    {
        $this->withoutDelete($job, $data);
        $job->delete();
    }

    public function withoutDelete(Job $job, mixed $data): void
    {
        Recorder::run($job, $data['tag'] ?? null, $data['failTimes'] ?? 0, $data);
    }

    public function failed(mixed $data, Throwable $error): void
    {
        Recorder::failure($data['tag'] ?? null, $error);
    }
}
