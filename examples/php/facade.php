<?php

// Code for inside a Laravel app that has the package crossqueue/laravel.

declare(strict_types=1);

use Crossqueue\Laravel\Facades\Celery;
use Crossqueue\Task;
use Illuminate\Support\Facades\DB;

echo Celery::send(new Task('tasks.add', [2, 3]))->get(timeout: 60), "\n";

$register = static fn() => DB::transaction(static function (): void {
    $id = DB::table('users')->insertGetId(['name' => 'Ada']);
    Celery::sendAfterCommit(new Task('tasks.welcome', kwargs: ['user_id' => $id]));
});

Celery::fake(['tasks.welcome' => 'sent']);
$register();
Celery::assertSent('tasks.welcome', static fn(Task $task) => $task->kwargs['user_id'] > 0, times: 1);
