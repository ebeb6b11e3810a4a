<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Celery;

use ArrayIterator;
use Closure;
use Crossqueue\AsyncResult;
use Crossqueue\Canvas;
use Crossqueue\Pending;
use Crossqueue\TaskState;
use Illuminate\Support\Str;
use Iterator;
use Throwable;

/** The result of work that `CeleryFake` recorded. It is ready at once. */
final class FakeResult extends AsyncResult
{
    /**
     * @param 'task'|'group'|'chain' $kind
     * @param list<FakeResult> $parts
     * @param Closure(): mixed $value Gives the result, or an exception to throw.
     */
    public function __construct(
        private readonly string $id,
        private readonly string $kind,
        private readonly array $parts,
        private readonly Closure $value,
    ) {}

    /** @param list<FakeResult> $parts */
    public static function workflow(Canvas $canvas, array $parts): self
    {
        $values = static fn(): array => array_map(static fn(self $part): mixed => $part->get(), $parts);
        if ($canvas->kind === 'group') {
            return new self($canvas->id ?? (string) Str::uuid(), 'group', $parts, $values);
        }

        return new self($canvas->id ?? $parts[count($parts) - 1]->id, 'chain', $parts, static fn(): mixed => last(
            $values(),
        ));
    }

    #[\Override]
    public function id(): string
    {
        return $this->id;
    }

    #[\Override]
    public function kind(): string
    {
        return $this->kind;
    }

    #[\Override]
    public function parts(): array
    {
        return $this->parts;
    }

    #[\Override]
    public function handle(): string
    {
        return $this->id;
    }

    #[\Override]
    public function get(int|float|null $timeout = null): mixed
    {
        // @mago-expect analysis:mixed-assignment
        $value = ($this->value)();

        return $value instanceof Throwable ? throw $value : $value;
    }

    #[\Override]
    public function getAsync(int|float|null $timeout = null): Pending
    {
        return new FakePending($this->id, $this->get(...));
    }

    #[\Override]
    public function state(): TaskState
    {
        try {
            return new TaskState('SUCCESS', true, $this->get());
        } catch (Throwable) {
            return new TaskState('FAILURE', true);
        }
    }

    #[\Override]
    public function updates(int|float|null $timeout = null): Iterator
    {
        return new ArrayIterator([$this->state()]);
    }

    #[\Override]
    public function forget(): void {}

    // @mago-expect lint:no-boolean-flag-parameter
    #[\Override]
    public function revoke(bool $terminate = false, ?string $signal = null): void {}
}
