<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use Lab\Recorder;
use Throwable;

final class Misbehave implements ShouldQueue
{
    use InteractsWithQueue;

    public int $tries = 2;

    public int $timeout;

    public function __construct(
        private readonly string $how,
    ) {
        $this->timeout = $how === 'hang' ? 1 : 60;
        if ($how === 'exit when built') {
            exit(3);
        }
    }

    public function handle(): mixed
    {
        Recorder::run($this->job, $this->how, 0, null);

        return match ($this->how) {
            'kill' => posix_kill(getmypid(), SIGKILL),
            'exit' => exit(3),
            'hang' => sleep(600),
            'delete, then kill' => [$this->delete(), posix_kill(getmypid(), SIGKILL)],
            'return a resource' => STDIN,
        };
    }

    public function failed(Throwable $error): void
    {
        Recorder::failure($this->how, $error);
    }
}
