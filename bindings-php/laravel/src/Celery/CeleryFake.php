<?php

declare(strict_types=1);

namespace Crossqueue\Laravel\Celery;

use Crossqueue\AsyncResult;
use Crossqueue\Canvas;
use Crossqueue\Celery;
use Crossqueue\Pending;
use Crossqueue\Task;
use Crossqueue\Work;
use Illuminate\Support\Str;

/** Records work and reaches no broker. It refuses what the real client would refuse. */
final class CeleryFake extends Celery
{
    use AssertsTasks;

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
}
