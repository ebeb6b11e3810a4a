<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Celery;

use AssertionError;
use Closure;
use Crossqueue\Task;

/** What a test can ask `CeleryFake` about the tasks it was given. */
trait AssertsTasks
{
    /** @var list<Task> */
    private array $tasks = [];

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
