<?php

declare(strict_types=1);

namespace App\Jobs\Gateway;

/** Pauses the worker at a known point: with more jobs waiting. */
final class Pause
{
    public function handle(): void
    {
        posix_kill(getmypid(), SIGUSR2);
    }
}
