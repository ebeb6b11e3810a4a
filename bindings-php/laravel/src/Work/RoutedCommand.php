<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Closure;
use Crossqueue\Laravel\CrossqueueJob;
use Crossqueue\Laravel\CrossqueueQueue;
use Crossqueue\Laravel\MessageRejectedException;
use Illuminate\Contracts\Queue\Job;
use ReflectionClass;
use Throwable;

/**
 * An ordinary job class, built from the message's data and run as Laravel runs its own.
 *
 * @internal
 */
final class RoutedCommand implements Work
{
    /** The job, or what building it threw. The constructor runs once an attempt. */
    private object|null $command = null;

    private ?Throwable $error = null;

    /** @param Closure(): mixed $data */
    public function __construct(
        private readonly string $class,
        private readonly Closure $data,
    ) {}

    /** What the producer set wins over what the class says. */
    #[\Override]
    public function describe(array $payload, CrossqueueQueue $connection, bool $wasInterrupted): array
    {
        try {
            $command = ($wasInterrupted ? null : $this->build()) ?? $this->reflect()->newInstanceWithoutConstructor();
            $settings = $connection->settingsOf($command);
        } catch (Throwable $error) {
            // A method of a class that was never constructed may well throw; its properties can still be read.
            $this->error ??= $this->command === null ? null : $error;
            $defaults = class_exists($this->class) ? $this->reflect()->getDefaultProperties() : [];
            $settings = ['maxTries' => $defaults['tries'] ?? null, 'timeout' => $defaults['timeout'] ?? null];
        }
        $given = array_filter($payload, static fn(mixed $value): bool => $value !== null && $value !== false);
        $data = class_exists($this->class) ? ['commandName' => $this->class] : [];

        return [...$payload, 'displayName' => $this->class, ...$settings, ...$given, 'job' => CommandHandler::class . '@call', 'data' => $data];
    }

    #[\Override]
    public function run(Job $job): mixed
    {
        $command = $this->build();
        if ($this->error instanceof MessageRejectedException) {
            Failure::reject($job, $this->error);
        }
        if ($this->error !== null) {
            throw $this->error;
        }
        $handler = app(CommandHandler::class);
        if ($job instanceof CrossqueueJob) {
            $job->runsThrough($handler);
        }
        $handler->call($job, ['instance' => $command]);

        return $handler->result;
    }

    #[\Override]
    public function failed(?Job $job, ?Throwable $error, string $uuid): void
    {
        $command = $this->build();
        if ($command !== null) {
            app(CommandHandler::class)->failed(['instance' => $command], $error, $uuid, $job);
        }
    }

    private function build(): ?object
    {
        try {
            if ($this->command === null && $this->error === null) {
                $class = $this->reflect();
                $this->command = $class->newInstanceArgs(Arguments::for($class, ($this->data)()));
            }
        } catch (Throwable $error) {
            $this->error = $error;
        }

        return $this->command;
    }

    /** @return ReflectionClass<object> */
    private function reflect(): ReflectionClass
    {
        return class_exists($this->class)
            ? new ReflectionClass($this->class)
            : throw new MessageRejectedException("The route names the class {$this->class}, which does not exist");
    }
}
