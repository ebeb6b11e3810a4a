"""`check`, on what the frameworks' own clients write and on what their workers do with it."""

import json
import os
import pty
import subprocess

import pytest
import redis
from celery import Celery

from lab.process import wait_until

HANDLER = r"App\Jobs\RecordHandler@handle"
JOB = {"uuid": "u", "displayName": HANDLER, "job": HANDLER, "data": {}, "attempts": 0}


@pytest.fixture
def task(redis_url, name):
    """A message that Celery's own client wrote."""
    with Celery(broker=redis_url, set_as_current=False) as client:
        client.send_task("tasks.add", ["é", 3], queue=name, task_id="t1")
    return redis.Redis.from_url(redis_url).lindex(name, 0)


def test_a_sound_task_reads_the_same_however_it_was_saved(crossqueue, task, tmp_path):
    indented = json.dumps(json.loads(task), indent=2).replace("\n", "\r\n")
    forms = [task, f"\r\n{indented}\r\n\r\n".encode("utf-8-sig"), indented.encode("utf-16")]
    answers = set()

    for form in forms:
        (file := tmp_path / "message.json").write_bytes(form)
        answers.add(crossqueue("check", file).out)

    assert answers == {
        "Celery task tasks.add\n"
        "  id         t1\n"
        '  data       {"args":["é",3],"kwargs":{}}\n'
        "  verdict    a worker on Redis that has its code will run it\n"
    }


def test_what_redis_cli_shows_on_a_terminal_is_read(crossqueue, redis_url, name):
    jobs = [{**JOB, "data": [text]} for text in ("é\n", '"')]
    redis.Redis.from_url(redis_url).rpush(
        name, *(json.dumps(job, ensure_ascii=False) for job in jobs)
    )
    screen, terminal = pty.openpty()
    subprocess.run(
        ["redis-cli", "-u", redis_url, "lrange", name, "0", "-1"], stdout=terminal, check=True
    )
    os.close(terminal)
    shown = os.read(screen, 4096)
    os.close(screen)

    done = crossqueue("check", "-", "--json", stdin=shown)

    assert shown.startswith(b'1) "{')
    assert [verdict["data"] for verdict in done.values] == [["é\n"], ['"']]


def test_the_management_apis_form_is_read(crossqueue):
    headers = {"task": "tasks.add", "id": "t1"}
    copy = {
        "payload": "W1syXSwge30sIHt9XQ==",
        "payload_encoding": "base64",
        "routing_key": "celery",
    }
    whole = {**copy, "properties": {"content_type": "application/json", "headers": headers}}

    done = crossqueue(
        "check", "-", "--json", stdin=json.dumps([whole, {**copy, "properties": []}]), status=1
    )

    assert [verdict["ok"] for verdict in done.values] == [True, False]
    assert done.values[1]["problem"]["path"] == "headers.task"


def test_a_job_that_is_called_faulty_is_lost_and_a_sound_one_runs(crossqueue, laravel_app):
    app = laravel_app("10")
    faulty = {
        "attempts": {key: value for key, value in JOB.items() if key != "attempts"},
        "retryUntil": {**JOB, "retryUntil": 1000},
    }
    spent = {**JOB, "attempts": 2, "maxTries": 2}

    for path, job in [*faulty.items(), ("attempts", spent)]:
        printed = crossqueue("check", "-", stdin=json.dumps(job), status=1).out
        assert f"  where      {path}\n  wrong      " in printed
        assert "  so         the worker would" in printed
    crossqueue("check", "-", "--transport", "rabbitmq", stdin=json.dumps(faulty["attempts"]))
    crossqueue("check", "-", stdin=json.dumps(JOB))

    jobs = [{**job, "uuid": f"u{n}"} for n, job in enumerate([*faulty.values(), spent, JOB])]
    server, key = redis.Redis.from_url(app.redis), f"{app.prefix}queues:default"
    server.rpush(key, *map(json.dumps, jobs))
    while server.exists(key):
        app.run("queue:work", "--stop-when-empty", "--sleep=0")
    assert [run["uuid"] for run in app.records(event="ran")] == ["u3"]


def test_an_expired_task_is_revoked_as_check_says(crossqueue, task, shared_celery, redis_url, name):
    worker, message = shared_celery("5.7", redis_url), json.loads(task)
    message["headers"].update(id=name, expires="2020-01-02T03:04:05+00:00")

    done = crossqueue("check", "-", stdin=json.dumps(message), status=1)
    redis.Redis.from_url(redis_url).lpush(worker.queue, json.dumps(message))

    assert "the worker would revoke the task" in done.out
    wait_until(lambda: worker.client.AsyncResult(name).state == "REVOKED", "the revocation")


def test_a_cut_message_is_faulty_and_no_message_is_a_mistake(crossqueue, task, tmp_path):
    assert "Unreadable message" in crossqueue("check", "-", stdin=task[:-9], status=1).out
    assert "no message" in crossqueue("check", "-", stdin="\n\n", status=2).err
    assert "cannot read" in crossqueue("check", tmp_path / "absent.json", status=2).err
    assert "cannot read" in crossqueue("check", tmp_path, status=2).err
