<?php

declare(strict_types=1);

namespace App\Jobs;

use Illuminate\Contracts\Queue\Job;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use Lab\Recorder;
use RuntimeException;

/** Records the worker's memory at every thousandth job, as a routed class or as a handler. */
final class Weigh implements ShouldQueue
{
    use InteractsWithQueue;

    public function __construct(
        private readonly int $number = 0,
        private readonly bool $failOnce = false,
    ) {}

    public function call(Job $job, array $data): void
    {
        (new self($data['number']))->handle();
    }

    public function handle(): void
    {
        if ($this->failOnce && $this->attempts() === 1) {
            throw new RuntimeException('failed on purpose');
        }
        if (($this->number % 1000) === 0) {
            $resident = (int) explode(' ', file_get_contents('/proc/self/statm'))[1] * 4096;
            Recorder::write(['event' => 'weighed', 'php' => memory_get_usage(), 'resident' => $resident]);
        }
    }
}
