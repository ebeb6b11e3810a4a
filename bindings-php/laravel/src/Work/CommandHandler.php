<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Work;

use Illuminate\Queue\CallQueuedHandler;

/**
 * Laravel's own handler, with its middleware and chains, for a job that is already built.
 *
 * @internal
 */
final class CommandHandler extends CallQueuedHandler
{
    public mixed $result = null;

    private ?object $mappedHandler = null;

    /** The bus calls this in place of the job. Middleware need not pass a result on, so it is taken here. */
    public function handle(object $command): mixed
    {
        $target = $this->mappedHandler ?? $command;
        /** @var callable $method */
        $method = [$target, method_exists($target, 'handle') ? 'handle' : '__invoke'];

        return $this->result = $target === $command ? $this->container->call($method) : $method($command);
    }

    #[\Override]
    protected function getCommand(array $data): mixed
    {
        return $data['instance'];
    }

    #[\Override]
    protected function resolveHandler($job, $command): self
    {
        $mapped = parent::resolveHandler($job, $command);
        $this->mappedHandler = is_object($mapped) ? $mapped : null;

        return $this;
    }

    /** No lock was taken for a foreign message, and the one that exists belongs to a job that the app dispatched. */
    #[\Override]
    protected function ensureUniqueJobLockIsReleased($command): void {}
}
