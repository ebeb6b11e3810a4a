"""`celery send`, `celery result` and `laravel send`, one message or a file of them."""

import json
import signal
import subprocess

import pytest
import redis

from lab import ROOT
from lab.laravel import APP_KEY
from lab.process import wait_until


def urls(worker):
    return {"CELERY_BROKER_URL": worker.broker, "CELERY_RESULT_BACKEND": worker.backend}


def counts(done):
    [summary] = done.values
    return summary["stored"], summary["notStored"], summary["unknown"]


@pytest.mark.parametrize(("kind", "backend"), [("redis", ()), ("rabbitmq4", ("rpc://",))])
def test_a_task_is_sent_and_awaited(kind, backend, crossqueue, shared_celery, url_of):
    worker = shared_celery("5.7", url_of(kind), *backend)
    task = ["tasks.add", "--args", f"[{2**70}, 3]", "--kwargs", '{"scale": 10}', "-q", worker.queue]

    done = crossqueue("celery", "send", *task, "--wait", 120, env=urls(worker))

    assert done.out == f"{(2**70 + 3) * 10}\n"


def test_a_result_is_pending_a_value_or_a_traceback(crossqueue, shared_celery, redis_url, name):
    worker = shared_celery("5.7", redis_url)
    result = ["celery", "result", "--backend", redis_url]
    good, bad = worker.client.send_task("tasks.add", [2, 3]), worker.client.send_task("tasks.fail")

    assert crossqueue(*result, name, status=3).out == "PENDING\n"
    assert "no result" in crossqueue(*result, name, "--wait", 0.1, status=3).err
    assert crossqueue(*result, good.id, "--wait", 120).out == "5\n"
    assert crossqueue(*result, good.id, "--json").values == [
        {"id": good.id, "state": "SUCCESS", "result": 5}
    ]
    assert "Traceback" in crossqueue(*result, bad.id, "--wait", 120, status=1).err
    [failed] = crossqueue(*result, bad.id, "--json", status=1).values
    assert failed["error"]["failure"]["type"] == "ValueError"


def test_a_wait_with_no_backend_sends_nothing(crossqueue, redis_url, name):
    send = ["celery", "send", "tasks.add", "--broker", redis_url, "--queue", name]

    assert "CELERY_RESULT_BACKEND" in crossqueue(*send, "--wait", 1, status=2).err
    assert not redis.Redis.from_url(redis_url).exists(name)
    crossqueue(*send, env={"CELERY_RESULT_BACKEND": "django-db"})
    assert redis.Redis.from_url(redis_url).llen(name) == 1


def test_jobs_of_each_form_run(crossqueue, laravel_app):
    app = laravel_app("10")
    send = ["laravel", "send", "--broker", app.redis, "--prefix", app.prefix]
    secret = ["--data", '{"private": 1}', "--options", '{"encrypted": true}']

    sealed = crossqueue(*send, r"App\Jobs\RecordJob", *secret, env={"APP_KEY": APP_KEY})
    handled = crossqueue(*send, r"App\Jobs\RecordHandler@handle", "--data", '{"tag": "h"}')
    crossqueue(
        *send, "--file", "-", stdin=r'{"class": "App\\Jobs\\RecordJob", "properties": {"tag": "f"}}'
    )
    crossqueue(*send, "orders.created", "--alias", "--queue", "inbox")
    app.run("queue:work", "--stop-when-empty", "--sleep=0")

    ran = app.records(event="ran")
    assert [run["tag"] for run in ran] == [None, "h", "f"]
    assert [run["uuid"] for run in ran[:2]] == [sealed.out.strip(), handled.out.strip()]
    alias = json.loads(redis.Redis.from_url(app.redis).lindex(f"{app.prefix}queues:inbox", 0))
    assert alias["data"]["alias"] == "orders.created"


def test_a_refused_job_is_counted_once(crossqueue, redis_url, name):
    send = ["laravel", "send", r"App\A", "-b", redis_url, "--prefix", name, "-f", "-", "--json"]

    done = crossqueue(*send, stdin='{"options": {"tries": -1}}\n{"properties": {}}', status=1)

    assert counts(done) == (1, 1, 0)


def test_a_missing_prefix_says_how_to_find_it(crossqueue, redis_url):
    done = crossqueue("laravel", "send", r"App\Jobs\RecordJob", "--broker", redis_url, status=2)

    assert "database.redis.options.prefix" in done.err


SAVED = {
    "clean": lambda lines: "".join(line + "\n" for line in lines).encode(),
    "windows": lambda lines: "\r\n\r\n".join(lines).encode("utf-8-sig"),
    "powershell": lambda lines: "\r\n".join(lines).encode("utf-16"),
    "ragged": lambda lines: "".join(
        f"{' ' * n}\t{line} \n \n" for n, line in enumerate(lines)
    ).encode(),
    "indented": lambda lines: "\n".join(
        json.dumps(json.loads(x), indent=2) for x in lines
    ).encode(),
    "flat": lambda lines: "\n".join(json.dumps(json.loads(x), indent=0) for x in lines).encode(),
    "list": lambda lines: json.dumps([json.loads(line) for line in lines], indent=4).encode(),
    "pasted": lambda lines: "\n".join(["```json", "# tasks", *lines, "// end", "```"]).encode(),
    "joined": lambda lines: b"".join((line + ",\n").encode("utf-8-sig") for line in lines),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_runs_the_same(form, crossqueue, shared_celery, redis_url, name):
    worker = shared_celery("5.7", redis_url)
    step = {"task": "tasks.add", "args": [2], "options": {"id": f"{name}-2"}}
    work = [
        {"task": "tasks.echo", "args": ['é} "[\\'], "options": {"id": f"{name}-0"}},
        {"args": [1, 2], "options": {"id": f"{name}-1", "priority": 3.0}},
        {"chain": [{"task": "tasks.add", "args": [3, 4]}, step]},
    ]
    saved = SAVED[form]([json.dumps(one, ensure_ascii=False) for one in work])

    send = ["celery", "send", "tasks.add", "--queue", worker.queue, "--file", "-"]
    done = crossqueue(*send, stdin=saved, env=urls(worker))

    assert done.out == "3 stored, 0 not stored, 0 unknown\n"
    results = [worker.client.AsyncResult(f"{name}-{n}").get(timeout=120) for n in range(3)]
    assert results == ['é} "[\\', 3, 9]


def test_a_bad_line_costs_no_other(crossqueue, redis_url, name):
    good = '{"task": "tasks.add"}'
    bad = [
        '{"task": "tasks.add", "args": [1,',
        '{"task": "tasks.ad',
        '{"task": "tasks.add", "args": [1',
        '{"task": "tasks.add", "argz": []}',
        "task,args",
        '{"task": "caf\xe9"}',
        "{\n" + '  "chain: [\n' + f"    {good},\n    {good}\n" + "  ]\n}",
    ]
    lines = "".join(f"{line}\n{good}\n" for line in bad).encode("latin-1")

    send = ["celery", "send", "--broker", redis_url, "--queue", name, "--file", "-", "--json"]
    done = crossqueue(*send, stdin=lines, status=1)

    assert counts(done) == (7, 7, 0)
    assert [failure["line"] for failure in done.values[0]["failures"]] == [1, 3, 5, 7, 9, 11, 13]
    assert "at line 14, column 12; this costs all up to line 18" in done.err
    assert "line 7: not stored: argz: unknown key" in done.err
    assert redis.Redis.from_url(redis_url).llen(name) == 7


def test_many_lines_pass_through_a_small_send_queue(crossqueue, url_of, name, tmp_path):
    lines = [{"args": [n]} for n in range(2000)]
    lines[1234]["options"] = {"exchange": "amq.direct", "routingKey": f"{name}-nowhere"}
    (file := tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, lines)))
    broker = ["--broker", url_of("rabbitmq4"), "--json"]
    settings = json.dumps({"maxQueuedBytes": 100_000, "defaultQueue": name})

    done = crossqueue("celery", "send", "t", "-f", file, "--settings", settings, *broker, status=1)

    assert counts(done) == (1999, 1, 0)
    [failure] = done.values[0]["failures"]
    assert (failure["line"], failure["error"]["kind"]) == (1235, "unroutable")
    [report] = crossqueue("doctor", name, "--wait", 0, *broker).values
    assert [queue["ready"] for queue in report["queues"] if queue["name"] == name] == [1999]


def test_a_frozen_broker_leaves_a_send_unknown_and_an_interrupt_keeps_the_count(
    environment, private_broker, cleanup
):
    broker = private_broker("redis")
    command = ["crossqueue", "celery", "send", "t", "-f", "-", "-b", broker.url, "--timeout", "3"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = cleanup.enter_context(subprocess.Popen(command, env=environment, text=True, **pipes))
    cleanup.callback(process.kill)

    print('{"args": [1]}', file=process.stdin, flush=True)
    wait_until(lambda: "so far 1 stored" in process.stderr.readline(), "the progress")
    broker.pause()
    print('{"args": [2]}', file=process.stdin, flush=True)
    wait_until(lambda: "line 2: unknown" in process.stderr.readline(), "the outcome")
    process.send_signal(signal.SIGINT)

    assert process.wait() == 3
    assert process.stdout.read() == "1 stored, 0 not stored, 1 unknown\n"
    assert "nothing after line 2 was sent" in process.stderr.read()


def test_the_tour(environment, own_redis, celery_worker, laravel_app):
    worker = celery_worker("5.3", own_redis, own_redis, queue="celery")
    app = laravel_app("10", redis=own_redis, prefix="shop-database-")

    tour = ROOT / "examples/command-line/tour.sh"
    printed = subprocess.check_output([tour], env={**environment, **urls(worker)}, text=True)

    assert printed.startswith("5\n50\n")
    assert "3 stored, 0 not stored, 0 unknown\n2 stored" in printed
    assert app.run("queue:work", "--stop-when-empty", "--sleep=0").count("Sent the invoice") == 3
