<?php

declare(strict_types=1);

namespace Crossqueue\Laravel;

use Closure;
use Crossqueue\CrossqueueException;
use Crossqueue\Driver\ReservedJob;
use Crossqueue\InvalidInputException;
use Crossqueue\RejectedException;
use Illuminate\Contracts\Queue\Job;
use Illuminate\Support\Str;
use PDOException;
use RuntimeException;
use Throwable;

/**
 * Ends an attempt once, and lets go of the message only when it is safe elsewhere or done.
 *
 * @internal
 */
final class Settlement
{
    /** @var array<string, mixed>|null Null until the job is described. */
    private ?array $payload = null;

    private bool $settled = false;

    /** Whether the job was to go back to the broker. If it is still unsettled, that failed. */
    private bool $returning = false;

    private ?Throwable $failure = null;

    public function __construct(
        private readonly ReservedJob $reserved,
        private readonly string $connection,
        private readonly string $queue,
    ) {}

    /** @param array<string, mixed> $payload */
    public function describe(array $payload): void
    {
        $this->payload = $payload;
    }

    /** @return array<string, mixed> What goes in the envelope. Until the job is described, a death is its own doing. */
    private function amendment(): array
    {
        $payload = $this->payload;
        if ($payload === null) {
            return ['interrupted' => true];
        }

        return [
            'displayName' => is_string($payload['displayName'] ?? null) ? mb_scrub($payload['displayName']) : null,
            'retryUntil' => is_numeric($payload['retryUntil'] ?? null) ? (int) $payload['retryUntil'] : null,
        ];
    }

    public function envelope(): string
    {
        return $this->reserved->envelope($this->amendment());
    }

    public function isFailing(): bool
    {
        return $this->failure !== null;
    }

    /** Ends a job that deleted itself, and then threw, failed or lost its worker. */
    public function discard(Throwable $error): void
    {
        if (!$this->settled && !$this->isFailing()) {
            $this->answerFailure($error);
            $this->ack();
        }
    }

    private function ack(): void
    {
        if (!$this->settled) {
            $this->settled = true;
            $this->reserved->ack();
        }
    }

    public function succeed(mixed $result, Job $job): void
    {
        if (!$this->settled && $this->reserved->isTask()) {
            try {
                $this->reserved->answer($result);
            } catch (InvalidInputException $error) {
                // Another attempt would redo the work, and return the same.
                $job->fail($error);

                throw $error;
            }
        }
        $this->ack();
    }

    public function release(float $delay, Job $job): void
    {
        $this->returning = true;
        try {
            $this->reserved->release($this->amendment(), $delay);
            $this->settled = true;
        } catch (InvalidInputException|RejectedException $error) {
            // The broker will never take this envelope, so the job would come back with its attempt uncounted.
            $job->fail($error);
        }
    }

    /** Lets go of a message whose new envelope the broker did not take. */
    public function handBackIfStuck(): void
    {
        if ($this->returning && !$this->settled) {
            $this->settled = true;
            $this->reserved->handBack();
        }
    }

    /** @param Closure(): void $announce Calls `failed()` and fires the event on which the worker writes the row. */
    public function fail(Throwable $failure, Closure $announce): void
    {
        $this->failure = $failure;
        $needsRow = FailedJobs::inTransaction();
        try {
            $needsRow ? FailedJobs::withoutRow($announce) : $announce();
        } catch (Throwable $error) {
            // A query's exception quotes the payload. If the database is at fault, record() says so without it.
            if (!$error instanceof PDOException) {
                report($error);
            }
            $needsRow = true;
        }
        try {
            if ($needsRow) {
                $this->record(self::text($failure));
            }
        } finally {
            $this->answerFailure($failure);
        }
        $this->ack();
    }

    /** Writes the row itself. Failing that, the message waits on the broker, and will not run again. */
    public function record(string $exception): void
    {
        if (FailedJobs::inTransaction()) {
            $this->keepUnrecorded($exception);

            return;
        }
        $failer = FailedJobs::provider();
        // A producer may have used one uuid twice, and the column is unique.
        foreach ([$this->amendment(), [...$this->amendment(), 'uuid' => (string) Str::uuid()]] as $amendment) {
            try {
                $envelope = $this->reserved->envelope($amendment);
                // @mago-expect analysis:invalid-argument Every failer stores the exception as text.
                $failer->log($this->connection, $this->queue, $envelope, $exception);

                $this->ack();

                return;
            } catch (Throwable $error) {
                $cause = $error instanceof PDOException
                    ? strtok((string) $error->getPrevious()?->getMessage(), "\n")
                    : $error::class;
            }
        }
        report(new RuntimeException("A failed job waits on {$this->queue}, as failed_jobs did not take it: {$cause}"));
        $this->keepUnrecorded($exception);
    }

    private function answerFailure(Throwable $error): void
    {
        try {
            $location = "{$error->getFile()}:{$error->getLine()}";
            $this->reserved->answerFailure(class_basename($error), mb_scrub($error->getMessage()), $location);
        } catch (CrossqueueException $unanswered) {
            report($unanswered);
        }
    }

    public function abandon(Job $job): void
    {
        if ($this->settled) {
            return;
        }
        $failure = $this->failure;
        if ($failure !== null) {
            $this->keepUnrecorded(self::text($failure));
            $this->answerFailure($failure);

            return;
        }
        $job->isDeleted()
            ? $this->discard(new RuntimeException('The worker stopped before the task returned'))
            : $job->release();
    }

    private function keepUnrecorded(string $exception): void
    {
        $this->returning = true;
        $this->reserved->keepUnrecorded($this->amendment(), $exception);
        $this->settled = true;
    }

    private static function text(Throwable $error): string
    {
        return mb_scrub((string) $error);
    }
}
