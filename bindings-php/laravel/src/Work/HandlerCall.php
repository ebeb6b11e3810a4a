<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Closure;
use Crossqueue\Laravel\CrossqueueQueue;
use Crossqueue\Laravel\MessageRejectedException;
use Illuminate\Contracts\Queue\Job;
use Illuminate\Queue\CallQueuedHandler;
use Illuminate\Queue\Jobs\JobName;
use ReflectionMethod;
use ReflectionNamedType;
use Throwable;

/**
 * A `Class@method`, called with the job and its data.
 *
 * @internal
 */
final class HandlerCall implements Work
{
    private readonly string $class;

    private readonly string $method;

    /** @param Closure(): mixed $data */
    public function __construct(
        private readonly string $name,
        private readonly Closure $data,
    ) {
        [$this->class, $this->method] = JobName::parse($name);
    }

    #[\Override]
    public function describe(array $payload, CrossqueueQueue $connection, bool $wasInterrupted): array
    {
        $data = $wasInterrupted ? null : ($this->data)();
        // Laravel, and packages that listen to it, would load or unserialize what they find under these keys.
        if (is_array($data)) {
            unset($data['command'], $data['commandName']);
        }

        return ['displayName' => $this->class, ...$payload, 'job' => $this->name, 'data' => $data];
    }

    #[\Override]
    public function run(Job $job): mixed
    {
        $handler = app($this->class);
        $obstacle = $this->obstacle($handler, $job);
        if ($obstacle !== null) {
            Failure::reject($job, new MessageRejectedException("{$this->name} {$obstacle}"));
        }

        return $handler->{$this->method}($job, ($this->data)());
    }

    #[\Override]
    public function failed(?Job $job, ?Throwable $error, string $uuid): void
    {
        $handler = app($this->class);
        if (method_exists($handler, 'failed') && !$handler instanceof CallQueuedHandler) {
            $handler->failed(($this->data)(), $error, $uuid, $job);
        }
    }

    private function obstacle(object $handler, Job $job): ?string
    {
        // A wide `allow` pattern can match it under another spelling, or through a subclass.
        if ($handler instanceof CallQueuedHandler) {
            return 'would unserialize its data, which only a signed object job may do';
        }
        $parameters = method_exists($handler, $this->method)
            ? (new ReflectionMethod($handler, $this->method))->getParameters()
            : [];
        $type = ($parameters[0] ?? null)?->getType();
        if ($type instanceof ReflectionNamedType && !$type->isBuiltin() && !is_a($job, $type->getName())) {
            return sprintf('asks for a %s; type its first parameter as %s or %s', $type, Job::class, $job::class);
        }

        return null;
    }
}
