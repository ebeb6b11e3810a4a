<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Crossqueue\Driver\ReservedJob;
use Crossqueue\Laravel\Work\Work;
use Crossqueue\Laravel\Work\WorkFactory;
use Illuminate\Contracts\Queue\Job as JobContract;
use Illuminate\Queue\CallQueuedHandler;
use Illuminate\Queue\Jobs\Job;
use Illuminate\Queue\ManuallyFailedException;
use Illuminate\Queue\MaxAttemptsExceededException;
use Throwable;

/** What a handler gets as `$job`, and a job class as `$this->job`, on a `crossqueue` connection. */
final class CrossqueueJob extends Job implements JobContract
{
    use ReadsMessage;

    /** @var array<string, mixed> */
    private array $payload;

    /** Null for an object job, which Laravel runs by itself. */
    private ?Work $work = null;

    private readonly Settlement $settlement;

    private bool $firing = false;

    /** @internal */
    public function __construct(
        private readonly CrossqueueQueue $connection,
        ReservedJob $reserved,
        string $queue,
    ) {
        $this->reserved = $reserved;
        $this->container = $connection->getContainer();
        $this->connectionName = $connection->getConnectionName();
        $this->queue = $queue;
        $this->payload = $reserved->payload();
        $this->settlement = new Settlement($reserved, $this->connectionName, $queue);
    }

    /**
     * Finds what the job runs. False if it had already failed, and only its row in failed_jobs was missing.
     *
     * @internal
     */
    public function prepare(): bool
    {
        [$action, $target] = $this->reserved->action();
        if ($action === 'record') {
            $this->settlement->record($target);

            return false;
        }
        if ($action !== 'unserialize') {
            $work = WorkFactory::forMessage($this->reserved, $this);
            $this->work = $work;
            $this->payload = Alarm::around($this->timeout(), fn(): array => $this->reserved->wasInterruptedRepeatedly()
                ? $work->outline($this->payload, $this->connection)
                : $work->describe($this->payload, $this->connection));
        }
        $this->settlement->describe($this->payload);

        return true;
    }

    #[\Override]
    public function fire(): void
    {
        $result = $this->run();
        if (!$this->released && !$this->failed) {
            // If a task's answer cannot be sent, the worker must still be able to retry or fail the job.
            $this->deleted = false;
            $this->settlement->succeed($result, $this);
            $this->deleted = true;
        }
    }

    #[\Override]
    public function delete(): void
    {
        parent::delete();
        // A failed job is held until its row is written, and a Celery task until it has a result.
        if ($this->settlement->isFailing() || $this->firing && $this->reserved->isTask()) {
            return;
        }
        $this->settlement->succeed(null, $this);
        // Laravel's own call ends a job, so the next pop can share its round trip. Any other caller goes on working.
        $caller = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS, 2)[1]['class'] ?? null;
        if ($caller !== CallQueuedHandler::class) {
            $this->connection->flush();
        }
    }

    #[\Override]
    public function release($delay = 0): void
    {
        if (!$this->released && !$this->failed) {
            $this->settlement->release(Delay::seconds($delay), $this);
            parent::release($delay);
        }
    }

    /** Laravel deletes a job before it writes the row, so an insert that fails would lose it. */
    #[\Override]
    public function fail($e = null): void
    {
        $failure = $e instanceof Throwable ? $e : new ManuallyFailedException();
        if ($this->deleted) {
            $this->markAsFailed();
            $this->settlement->discard($failure);

            return;
        }
        $this->rollBackIfTimedOut($failure);
        $this->settlement->fail($failure, fn() => parent::fail($e));
        $this->deleted = true;
        $this->connection->flush();
        if ($this->reserved->wasInterrupted()) {
            $this->callFailedHook($e);
        }
    }

    /**
     * Puts the job back, with this attempt counted, when its worker is about to die.
     *
     * @internal
     */
    public function abandon(): void
    {
        $this->settlement->abandon($this);
    }

    /**
     * What a job runs refers back to it, and PHP would keep such a cycle, and the message, until it next collects.
     *
     * @internal
     */
    public function dispose(): void
    {
        $this->settlement->handBackIfStuck();
        if ($this->isDeletedOrReleased()) {
            $this->work = null;
            $this->instance = null;
        }
    }

    /** @return array<string, mixed> */
    #[\Override]
    public function payload(): array
    {
        return $this->payload;
    }

    #[\Override]
    public function attempts(): int
    {
        return (int) $this->payload['attempts'] + 1;
    }

    /** A Celery task's id, or else the job's uuid. */
    #[\Override]
    public function getJobId(): string
    {
        return (string) $this->payload['id'];
    }

    #[\Override]
    public function getRawBody(): string
    {
        return $this->settlement->envelope();
    }

    /** What killed the previous worker may kill this one in `failed()`, so that job's row is written first. */
    #[\Override]
    protected function failed($e): void
    {
        if (!$this->reserved->wasInterrupted()) {
            $this->callFailedHook($e);
        }
    }

    /** @internal Laravel 13 tells the job that is running about signals through its handler. */
    public function runsThrough(object $handler): void
    {
        $this->instance = $handler;
    }

    // @mago-expect lint:halstead
    private function run(): mixed
    {
        $this->firing = true;
        try {
            return $this->work === null ? parent::fire() : $this->work->run($this);
        } catch (Throwable $error) {
            // Laravel neither retries nor fails a job that deleted itself, but a Celery caller still waits.
            if ($this->deleted && !$this->failed) {
                $this->settlement->discard($error);
            }

            throw $error;
        } finally {
            $this->firing = false;
        }
    }

    /** The worker dies next, so nothing will commit. Laravel 8 has no narrower class for a timeout. */
    private function rollBackIfTimedOut(Throwable $failure): void
    {
        if ($this->firing && $failure instanceof MaxAttemptsExceededException) {
            FailedJobs::rollBack();
        }
    }

    /** An exception from here would hide whether the row was written. */
    private function callFailedHook(?Throwable $cause): void
    {
        try {
            $this->work === null ? parent::failed($cause) : $this->work->failed($this, $cause, (string) $this->uuid());
        } catch (Throwable $error) {
            report($error);
        }
    }
}
