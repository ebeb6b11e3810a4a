<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use BackedEnum;
use Crossqueue\CrossqueueException;
use Crossqueue\Driver\QueueDriver;
use DateInterval;
use DateTimeInterface;
use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Contracts\Queue\ClearableQueue;
use Illuminate\Contracts\Queue\Queue as QueueContract;
use Illuminate\Queue\Events\WorkerStopping;
use Illuminate\Queue\Queue;
use UnitEnum;

/** A `crossqueue` connection: Laravel's queue contract on RabbitMQ or Redis. */
final class CrossqueueQueue extends Queue implements QueueContract, ClearableQueue
{
    private readonly string $default;

    private readonly float $blockFor;

    /** @var array<string, true> The queues that were empty since the latest job. Only those are worth waiting on. */
    private array $idle = [];

    private ?CrossqueueJob $running = null;

    /** The process that pops, and so holds the running job. */
    private int|false|null $worker = null;

    /** @param array<mixed> $config */
    public function __construct(
        private readonly QueueDriver $driver,
        #[\SensitiveParameter]
        array $config,
    ) {
        $this->default = (string) ($config['queue'] ?? 'default');
        $this->blockFor = (float) ($config['block_for'] ?? 0);
        $this->dispatchAfterCommit = ($config['after_commit'] ?? false) === true;
    }

    #[\Override]
    public function push($job, $data = '', $queue = null): mixed
    {
        return $this->enqueue($job, $data, $queue, null);
    }

    #[\Override]
    public function later($delay, $job, $data = '', $queue = null): mixed
    {
        return $this->enqueue($job, $data, $queue, $delay);
    }

    /** Never signs: `queue:retry` brings back through here what any producer sent. */
    #[\Override]
    public function pushRaw($payload, $queue = null, array $options = []): ?string
    {
        return $this->driver->push($this->getQueue($queue), $payload);
    }

    /** As on Laravel's Redis and database drivers, each job keeps its own delay. */
    #[\Override]
    public function bulk($jobs, $data = '', $queue = null): void
    {
        /** @var object|string $job */
        foreach ($jobs as $job) {
            /** @var DateInterval|DateTimeInterface|int|null $delay */
            $delay = is_object($job) ? get_object_vars($job)['delay'] ?? null : null;
            $this->enqueue($job, $data, $queue, $delay);
        }
    }

    #[\Override]
    public function pop($queue = null): ?CrossqueueJob
    {
        $this->watchForStop();
        $queue = $this->getQueue($queue);
        while (true) {
            $job = $this->reserve($queue);
            $this->running = $job;
            if ($job === null || $job->prepare()) {
                return $job;
            }
        }
    }

    #[\Override]
    public function size($queue = null): int
    {
        return array_sum($this->driver->depth($this->getQueue($queue)));
    }

    public function pendingSize($queue = null): int
    {
        return $this->driver->depth($this->getQueue($queue))['ready'];
    }

    public function delayedSize($queue = null): int
    {
        return $this->driver->depth($this->getQueue($queue))['delayed'];
    }

    public function reservedSize($queue = null): int
    {
        return $this->driver->depth($this->getQueue($queue))['reserved'];
    }

    /** Unknown: a foreign message need not say when it was made. */
    public function creationTimeOfOldestPendingJob($queue = null): ?int
    {
        return null;
    }

    #[\Override]
    public function clear($queue = null): int
    {
        return $this->driver->clear($this->getQueue($queue));
    }

    public function getQueue(UnitEnum|string|null $queue): string
    {
        $name = match (true) {
            $queue instanceof BackedEnum => (string) $queue->value,
            $queue instanceof UnitEnum => $queue->name,
            default => $queue,
        };
        $name = $name === null || $name === '' ? $this->default : $name;

        return method_exists(parent::class, 'resolveQueue') ? $this->resolveQueue($name) : $name;
    }

    /** Waits until the broker has every acknowledgement. A lost one is logged: its job will be delivered again. */
    public function flush(): void
    {
        try {
            $this->driver->flush();
        } catch (CrossqueueException $error) {
            report($error);
        }
    }

    /**
     * The settings that this version of Laravel would put in the payload of `$command`.
     *
     * @internal
     * @return array<string, mixed>
     */
    public function settingsOf(object $command): array
    {
        $read = fn(string $name): mixed => method_exists(parent::class, 'getAttributeValue')
            ? $this->getAttributeValue($command, 'Illuminate\Queue\Attributes\\' . ucfirst($name), $name)
            : get_object_vars($command)[$name] ?? null;

        return [
            'displayName' => $this->getDisplayName($command),
            'maxTries' => method_exists(parent::class, 'getJobTries') ? $this->getJobTries($command) : $read('tries'),
            'maxExceptions' => $read('maxExceptions'),
            'failOnTimeout' => $read('failOnTimeout'),
            'backoff' => $this->getJobBackoff($command),
            'timeout' => $read('timeout'),
            'retryUntil' => $this->getJobExpiration($command),
        ];
    }

    /** The stock Redis driver needs these two keys, so an app can go back to it with jobs still queued. */
    #[\Override]
    protected function createPayloadArray($job, $queue, $data = ''): array
    {
        $payload = parent::createPayloadArray($job, $queue, $data);

        return [...$payload, 'id' => $payload['uuid'] ?? null, 'attempts' => 0];
    }

    private function reserve(string $queue): ?CrossqueueJob
    {
        $this->running?->dispose();
        $this->running = null;
        $reserved = $this->driver->pop($queue, array_key_exists($queue, $this->idle) ? $this->blockFor : null);
        // The previous job's acknowledgement went out ahead of the pop, so this seldom waits.
        $this->flush();
        $this->idle = $reserved === null ? $this->idle + [$queue => true] : [];

        return $reserved === null ? null : new CrossqueueJob($this, $reserved, $queue);
    }

    /** @param DateInterval|DateTimeInterface|int|null $delay */
    private function enqueue(object|string $job, mixed $data, UnitEnum|string|null $queue, mixed $delay): mixed
    {
        $queue = $this->getQueue($queue);
        // Laravel 13 would write the delay into the payload, where a worker takes it for the backoff.
        $payload = $this->driver->sign($this->createPayload($job, $queue, $data));
        $push = fn(): ?string => $this->driver->push($queue, $payload, Delay::seconds($delay));

        return $this->enqueueUsing($job, $payload, $queue, $delay, $push);
    }

    /** A timeout, `exit` or a fatal error ends the worker in the middle of a job, whose attempt must still count. */
    private function watchForStop(): void
    {
        if ($this->worker !== null) {
            return;
        }
        $this->worker = getmypid();
        $stop = function (): void {
            if ($this->worker === getmypid()) {
                $this->running?->abandon();
                $this->flush();
            }
        };
        $this->container->make(Dispatcher::class)->listen(WorkerStopping::class, $stop);
        register_shutdown_function($stop);
    }
}
