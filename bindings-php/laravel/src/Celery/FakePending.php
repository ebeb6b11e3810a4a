<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Celery;

use Closure;
use Crossqueue\Pending;

/**
 * An operation of `CeleryFake`, which has always ended.
 *
 * @template T
 * @extends Pending<T>
 */
final class FakePending extends Pending
{
    /** @param Closure(): T $answer */
    public function __construct(
        private readonly string $id,
        private readonly Closure $answer,
    ) {}

    #[\Override]
    public function id(): string
    {
        return $this->id;
    }

    #[\Override]
    public function isDone(): bool
    {
        return true;
    }

    #[\Override]
    public function wait(): mixed
    {
        return ($this->answer)();
    }
}
