<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;

/** An empty job. The first and the last of a run note the time, so that starting the worker is not counted. */
final class Nothing implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;

    public function __construct(
        private readonly bool $notesTime,
    ) {}

    public function handle(): void
    {
        if ($this->notesTime) {
            file_put_contents(storage_path('times'), hrtime(true) . "\n", FILE_APPEND);
        }
    }
}
