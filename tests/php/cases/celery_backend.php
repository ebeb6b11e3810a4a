<?php

declare(strict_types=1);

use Crossqueue\Canvas;
use Crossqueue\ConfigurationException;
use Crossqueue\Task;
use Crossqueue\TaskFailedException;
use Crossqueue\TimeoutException;

function test_a_nested_chord_is_found_again_by_its_handle(): void
{
    $members = [
        new Task('tasks.add', [1, 2]),
        Canvas::chain([new Task('tasks.add', [3, 4]), new Task('tasks.add', [5])]),
    ];
    $sent = celery()->send(Canvas::chord($members, new Task('tasks.sum')));
    $stored = json_encode($sent->handle());

    forked(static function () use ($stored, $sent): void {
        $celery = celery(origin: 'another');
        same(15, $celery->result(json_decode($stored, true))->get(120));
        same([3, 12], $celery->restoreGroup($sent->parts()[0]->id())->get(120));
    })();
}

function test_links_run_after_success_and_after_failure(): void
{
    [$celery, $next, $handler] = [celery(), uniqid('next-'), uniqid('handler-')];

    $celery->send(new Task('tasks.add', [1, 2], link: [new Task('tasks.add', [4], id: $next)]));
    $celery->send(new Task('tasks.fail', linkError: [new Task(
        'tasks.echo',
        ['handled'],
        id: $handler,
        immutable: true,
    )]));

    same([7, 'handled'], [$celery->result($next)->get(120), $celery->result($handler)->get(120)]);
}

function test_progress_comes_as_it_is_made(): void
{
    [$celery, $id] = [celery(), uniqid('progress-')];
    $updates = $celery->result($id)->updates(120);
    $celery->send(new Task('tasks.progress', [3, 0.2], id: $id));

    $seen = array_map(static fn($update) => [$update->state, $update->result], iterator_to_array($updates));

    same([['PROGRESS', ['done' => 3, 'total' => 3]], ['SUCCESS', 3]], array_slice($seen, -2));
}

function test_a_result_has_a_state_until_it_is_forgotten(): void
{
    $result = celery()->send(new Task('tasks.add', [1, 2]));
    $result->get(120);

    $state = $result->state();
    $result->forget();

    same(['SUCCESS', true, 3, 'PENDING'], [$state->state, $state->ready, $state->result, $result->state()->state]);
    holds(abs($state->dateDone->getTimestamp() - time()) < 600, 'the time is wrong');
    thrown(TimeoutException::class, static fn() => $result->get(0.1));
}

function test_a_running_task_is_terminated(): void
{
    $result = celery()->send(new Task('tasks.progress', [1, 100]));
    eventually(static fn() => $result->state()->state === 'PROGRESS');

    $result->revoke(terminate: true, signal: 'SIGKILL');

    same('REVOKED', thrown(TaskFailedException::class, static fn() => $result->get(120))->getState());
}

function test_workers_answer_ping_and_list_their_tasks(): void
{
    $workers = eventually(static fn() => celery()->ping(0.5));
    $tasks = eventually(static fn() => array_filter(celery()->registered(0.5), static fn($names) => in_array(
        'tasks.add',
        $names,
        true,
    )));

    holds(str_contains($workers[0], '@') && str_contains(key($tasks), '@'), 'these are not workers');
}

function test_get_without_a_backend_fails_at_once(): void
{
    thrown(ConfigurationException::class, static fn() => celery(backend: null)->result('any')->get(), 'backend');
}
