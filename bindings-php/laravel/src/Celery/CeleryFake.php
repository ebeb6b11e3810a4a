<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Celery;

use AssertionError;
use Closure;
use Crossqueue\AsyncResult;
use Crossqueue\Canvas;
use Crossqueue\Celery;
use Crossqueue\Pending;
use Crossqueue\Task;
use Crossqueue\Work;
use Illuminate\Support\Str;

/** Records work and reaches no broker. It refuses what the real client would refuse. */
// @mago-expect lint:too-many-methods
final class CeleryFake extends Celery
{
    /** @var list<Task> */
    private array $tasks = [];

    /** @var array<string, FakeResult> */
    private array $byId = [];

    /**
     * @param array<string, mixed> $results
     * @param array<string, mixed> $settings
     */
    public function __construct(
        private readonly array $results,
        #[\SensitiveParameter]
        array $settings,
    ) {
        $lenient = array_key_exists('broker', $settings) ? [] : ['broker' => 'amqp://', 'backend' => 'redis://'];
        // @mago-expect analysis:too-few-arguments
        parent::__construct(...[...$lenient, ...$settings]);
    }

    #[\Override]
    public function send(Work $work): AsyncResult
    {
        $this->encode($work);

        return $this->record($work);
    }

    #[\Override]
    public function sendAsync(Work $work): Pending
    {
        $result = $this->send($work);

        return new FakePending($result->id(), static fn(): AsyncResult => $result);
    }

    #[\Override]
    public function result(string|array $handle): AsyncResult
    {
        $id = is_array($handle) ? (string) ($handle['id'] ?? '') : $handle;

        return $this->byId[$id] ?? new FakeResult($id, 'task', [], static fn(): null => null);
    }

    #[\Override]
    public function restoreGroup(string $id): AsyncResult
    {
        return $this->result($id);
    }

    #[\Override]
    public function ping(int|float $timeout): array
    {
        return [];
    }

    #[\Override]
    public function registered(int|float $timeout): array
    {
        return [];
    }

    /**
     * @param (Closure(Task): bool)|null $matches
     * @return list<Task> The tasks that were sent, alone or as steps of a workflow.
     */
    public function sent(?string $name = null, ?Closure $matches = null): array
    {
        return array_values(array_filter(
            $this->tasks,
            static fn(Task $task): bool => (
                ($name ?? $task->name) === $task->name
                && ($matches === null || $matches($task))
            ),
        ));
    }

    /** @param (Closure(Task): bool)|null $matches */
    public function assertSent(string $name, ?Closure $matches = null, ?int $times = null): void
    {
        $count = count($this->sent($name, $matches));
        $expected = $times ?? 'at least 1';
        $holds = $times === null ? $count > 0 : $count === $times;
        self::assertNoComplaint($holds ? null : "Expected {$expected} [{$name}] sent, found {$count}.");
    }

    /** @param (Closure(Task): bool)|null $matches */
    public function assertNotSent(string $name, ?Closure $matches = null): void
    {
        $this->assertSent($name, $matches, 0);
    }

    public function assertNothingSent(): void
    {
        $names = implode(', ', array_column($this->tasks, 'name'));
        self::assertNoComplaint($this->tasks === [] ? null : "Expected no task sent, found [{$names}].");
    }

    private function record(Work $work): FakeResult
    {
        /** @var Task|Canvas $work */
        $result = $work instanceof Task ? $this->recordTask($work) : $this->recordWorkflow($work);

        return $this->byId[$result->id()] = $result;
    }

    private function recordTask(Task $task): FakeResult
    {
        $this->tasks[] = $task;
        $value = fn(): mixed => value($this->results[$task->name] ?? null, $task);

        return new FakeResult($task->id ?? (string) Str::uuid(), 'task', [], $value);
    }

    private function recordWorkflow(Canvas $canvas): FakeResult
    {
        $steps = $canvas->body === null ? $canvas->parts : [Canvas::group($canvas->parts), $canvas->body];

        return FakeResult::workflow($canvas, array_values(array_map($this->record(...), $steps)));
    }

    /** PHPUnit counts the assertion where it is installed. */
    private static function assertNoComplaint(?string $complaint): void
    {
        if (class_exists('PHPUnit\Framework\Assert')) {
            // @mago-expect analysis:non-existent-method
            \PHPUnit\Framework\Assert::assertTrue($complaint === null, (string) $complaint);
        }
        if ($complaint !== null) {
            throw new AssertionError($complaint);
        }
    }
}
