<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Closure;
use Crossqueue\Laravel\CrossqueueJob;
use Crossqueue\Laravel\CrossqueueQueue;
use Crossqueue\Laravel\MessageRejectedException;
use Illuminate\Contracts\Queue\Job;
use Illuminate\Queue\CallQueuedHandler;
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
        $parts = explode('@', $name, 2);
        $this->class = $parts[0];
        $this->method = $parts[1] ?? 'fire';
    }

    #[\Override]
    public function describe(array $payload, CrossqueueQueue $connection): array
    {
        $data = ($this->data)();
        // Laravel, and packages that listen to it, would load or unserialize what they find under these keys.
        if (is_array($data)) {
            unset($data['command'], $data['commandName']);
        }

        return [...$this->outline($payload, $connection), 'data' => $data];
    }

    #[\Override]
    public function outline(array $payload, CrossqueueQueue $connection): array
    {
        return ['displayName' => $this->class, ...$payload, 'job' => $this->name, 'data' => null];
    }

    #[\Override]
    public function run(Job $job): mixed
    {
        $handler = app($this->class);
        $obstacle = $this->obstacle($handler, $job);
        if ($obstacle !== null) {
            Failure::raise($job, new MessageRejectedException("{$this->name} {$obstacle}"));
        }

        // @mago-expect analysis:string-member-selector
        return $handler->{$this->method}($job, ($this->data)());
    }

    #[\Override]
    public function failed(?Job $job, ?Throwable $error, string $uuid): void
    {
        $handler = app($this->class);
        if (!$handler instanceof CallQueuedHandler && method_exists($handler, 'failed')) {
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
            return sprintf(
                'asks for a %s; type its first parameter as %s or %s',
                $type,
                Job::class,
                CrossqueueJob::class,
            );
        }

        return null;
    }
}
