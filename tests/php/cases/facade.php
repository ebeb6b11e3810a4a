<?php

// Runs inside the Laravel app, and returns what the facade did.

declare(strict_types=1);

use Crossqueue\Canvas;
use Crossqueue\Laravel\Facades\Celery;
use Crossqueue\Task;
use Illuminate\Support\Facades\DB;

$failure = static function (Closure $action): ?string {
    try {
        $action();
    } catch (Throwable $error) {
        return $error::class;
    }

    return null;
};
$events = [];
$later = static function (int $n) use (&$events): void {
    Celery::sendAfterCommit(new Task('tasks.echo', [$n]), static function ($result) use (&$events): void {
        $events[] = $result->get(120);
    });
};

$seen = ['sum' => Celery::send(new Task('tasks.add', [2, 3]))->get(120)];
$later(1);
DB::transaction(static function () use ($later, $failure, &$events): void {
    $later(3);
    $failure(static fn() => DB::transaction(static function () use ($later): void {
        $later(-1);

        throw new LogicException('rolls back');
    }));
    $events[] = 2;
});
$seen['events'] = $events;
$seen['refused in time'] = $failure(static fn() => DB::transaction(static function (): void {
    DB::table('users')->delete();
    Celery::sendAfterCommit(new Task('tasks.echo', [STDIN]));
}));
$seen['users'] = DB::table('users')->count();

Celery::fake(['tasks.add' => static fn(Task $task) => array_sum($task->args), 'tasks.fail' => new LogicException()]);
Celery::assertNothingSent();
$group = app(Crossqueue\Celery::class)->send(Canvas::group([new Task('tasks.add', [1, 2]), new Task('other')]));
$chord = Celery::sendAsync(Canvas::chord([new Task('other')], new Task('tasks.add', [4, 4])))->wait();
Celery::assertSent('tasks.add', static fn(Task $task) => $task->args === [1, 2], 1);
Celery::assertNotSent('tasks.echo');
$seen['faked'] = [
    $group->get(),
    Celery::result($chord->handle())->get(),
    $chord->state()->state,
    count(Celery::sent()),
];
$seen['fake failures'] = array_map($failure, [
    static fn() => Celery::assertSent('tasks.echo'),
    static fn() => Celery::assertSent('other', times: 1),
    static fn() => Celery::assertNotSent('other'),
    Celery::assertNothingSent(...),
    static fn() => Celery::send(new Task('tasks.fail'))->get(),
    static fn() => Celery::send(new Task('other', ["\xff"])),
]);

return $seen;
