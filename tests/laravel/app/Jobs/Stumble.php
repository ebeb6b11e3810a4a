<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use Lab\Recorder;
use RuntimeException;

/** Takes the given steps at its first attempt. Only its constructor knows its tries. */
final class Stumble implements ShouldQueue
{
    use InteractsWithQueue;

    public function __construct(
        private readonly string $steps,
        public int $tries = 1,
    ) {
        if ($steps === 'hang when built') {
            sleep(600);
        }
    }

    public function handle(): void
    {
        Recorder::run($this->job, $this->steps, 0, null);
        foreach ($this->attempts() === 1 ? explode(', ', $this->steps) : [] as $step) {
            match ($step) {
                'begin' => app('db')->beginTransaction(),
                'commit' => app('db')->commit(),
                'roll back' => app('db')->rollBack(),
                'delete' => $this->delete(),
                'fail' => $this->fail(new RuntimeException('gave up')),
                'throw' => throw new RuntimeException('tripped'),
                'hang' => sleep(600),
                'exit' => exit(3),
                'kill' => posix_kill(getmypid(), SIGKILL),
                'freeze' => posix_kill(getmypid(), SIGSTOP),
            };
        }
    }
}
