<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use Lab\Recorder;

/** Releases itself until its deadline. */
final class Persist implements ShouldQueue
{
    use InteractsWithQueue;

    public function retryUntil(): int
    {
        return time() + 2;
    }

    public function handle(): void
    {
        Recorder::write(['event' => 'persisted', 'until' => $this->job->retryUntil()]);
        $this->release(1);
    }
}
