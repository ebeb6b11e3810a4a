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
    /** The constructor runs once an attempt, and gives this or the error. */
    private ?object $command = null;

    private ?Throwable $error = null;

    /** @param Closure(): mixed $data */
    public function __construct(
        private readonly string $class,
        private readonly Closure $data,
    ) {}

    #[\Override]
    public function describe(array $payload, CrossqueueQueue $connection): array
    {
        $command = $this->build();
        try {
            return $command === null
                ? $this->outline($payload, $connection)
                : $this->merge($payload, $connection->settingsOf($command));
        } catch (Throwable $error) {
            $this->error = $error;

            return $this->outline($payload, $connection);
        }
    }

    #[\Override]
    public function outline(array $payload, CrossqueueQueue $connection): array
    {
        try {
            return $this->merge($payload, $connection->settingsOf($this->reflect()->newInstanceWithoutConstructor()));
        } catch (Throwable) {
            // A method of a class that was never constructed may well throw; its properties can still be read.
            $defaults = class_exists($this->class) ? get_class_vars($this->class) : [];

            return $this->merge($payload, ['displayName' => $this->class, 'maxTries' => $defaults['tries'] ?? null]);
        }
    }

    #[\Override]
    public function run(Job $job): mixed
    {
        $command = $this->build();
        if ($this->error !== null) {
            Failure::raise($job, $this->error);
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

    /**
     * What the producer set wins over what the class says.
     *
     * @param array<string, mixed> $payload
     * @param array<string, mixed> $settings
     * @return array<string, mixed>
     */
    private function merge(array $payload, array $settings): array
    {
        $given = array_filter($payload, static fn(mixed $value): bool => !in_array($value, [null, false], true));
        unset($given['displayName']);
        $data = class_exists($this->class) ? ['commandName' => $this->class] : [];

        return [...$payload, ...$settings, ...$given, 'job' => CommandHandler::class . '@call', 'data' => $data];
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
