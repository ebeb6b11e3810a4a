<?php

declare(strict_types=1);

namespace App\Jobs;

use App\Status;
use Carbon\CarbonImmutable;
use Closure;
use Illuminate\Bus\Queueable;
use Illuminate\Contracts\Queue\ShouldQueue;
use Illuminate\Queue\InteractsWithQueue;
use Lab\Recorder;
use Throwable;

final class RoutedOrder implements ShouldQueue
{
    use InteractsWithQueue;
    use Queueable;

    public int $tries = 3;

    public array $backoff = [0, 1];

    public function __construct(
        private readonly int $orderId,
        private readonly string $tag = '',
        private readonly Status $status = Status::Open,
        private readonly ?CarbonImmutable $placedAt = null,
        private readonly int $failTimes = 0,
    ) {}

    /** Like Laravel's own WithoutOverlapping, it does not return what the job returned. */
    public function middleware(): array
    {
        return [function (self $job, Closure $next): void {
            Recorder::write(['event' => 'middleware', 'tag' => $this->tag, 'at' => microtime(true)]);
            $next($job);
        }];
    }

    public function handle(): array
    {
        $data = [$this->orderId, $this->status, $this->placedAt];
        Recorder::run($this->job, $this->tag, $this->failTimes, $data);

        return ['imported' => $this->orderId, 'status' => $this->status];
    }

    public function failed(Throwable $error): void
    {
        Recorder::failure($this->tag, $error);
    }
}
