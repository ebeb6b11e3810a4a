"""The app's own dispatch(), signatures, and the queue commands."""

import json
import time

from lab.laravel import APP_KEY

OTHER_KEY = "base64:" + "A" * 43 + "="
DISPATCH = r"""
    use App\Jobs\{RecordJob, RecordModelsJob, SecretJob, UniqueJob};
    use Illuminate\Support\Facades\Bus;
    $queue = app('queue');
    $id = $queue->push(new RecordModelsJob(tag: 'plain', private: App\Models\User::find(2)));
    $queue->later(1.5, new RecordJob(tag: 'delayed'));
    $queue->push('App\Jobs\RecordHandler@withoutDelete', ['tag' => 'string', 'one' => 1.5]);
    $queue->push(new SecretJob(tag: 'secret', public: 'hunter2', failTimes: 2));
    $queue->push(new RecordJob(tag: 'retried', failTimes: 2));
    new Illuminate\Foundation\Bus\PendingDispatch(new UniqueJob(tag: 'unique'));
    new Illuminate\Foundation\Bus\PendingDispatch(new UniqueJob(tag: 'unique'));
    $queue->push((new RecordJob(tag: 'first'))->chain([new RecordJob(tag: 'second')]));
    $batch = Bus::batch([new RecordJob(tag: 'member'), new RecordJob(tag: 'member')])->dispatch();
    app('db')->beginTransaction();
    $queue->push((new RecordJob(tag: 'rolled back'))->afterCommit());
    app('db')->rollBack();
    return $id;
"""


def test_the_apps_own_jobs_run(inbox, plain):
    is_lumen = inbox.app.version == "lumen"
    pending = r"Laravel\Lumen\Bus" if is_lumen else r"Illuminate\Foundation\Bus"
    started = time.time()
    first_id = inbox.app.evaluate(DISPATCH.replace(r"Illuminate\Foundation\Bus", pending))
    inbox.work_until(lambda: inbox.finished("delayed", "second", "secret", "retried"), "--tries=2")
    assert time.time() - started >= 1.5

    (run,) = inbox.runs("plain")
    assert run["uuid"] == first_id
    assert plain(run["data"]) == {"private": ("App\\Models\\User", {"id": 2, "name": "second"})}
    assert inbox.attempts("string") == inbox.attempts("first") == [("ran", 1)]
    assert len(inbox.runs("unique")) == 1
    assert len(inbox.runs("member")) == 2
    assert inbox.app.query("select pending_jobs from job_batches") == [{"pending_jobs": 0}]
    assert inbox.runs("rolled back") == []

    assert len(inbox.failures()) == 2
    assert inbox.failures("hunter2") == []
    assert r"App\Jobs\RecordJob" in inbox.app.run("queue:failed")
    inbox.app.run("queue:retry", "all")
    inbox.drain()
    for tag in ("secret", "retried"):
        assert inbox.attempts(tag) == [("threw", 1), ("threw", 2), ("ran", 1)]
    assert inbox.size() == 0


def test_only_a_known_key_or_the_trust_setting_lets_an_object_job_run(inbox):
    def job(tag):
        return rf"Job::of('App\Jobs\RecordJob', ['tag' => '{tag}'])"

    handler = r"Job::handler('App\Jobs\RecordHandler@withoutDelete', ['tag' => 'handler'])"
    inbox.dispatch(f"{job('signed')}, {handler}", f"appKey: '{APP_KEY}'")
    inbox.dispatch(job("old key"), f"appKey: '{OTHER_KEY}'")
    inbox.dispatch(job("unsigned"))
    inbox.drain()
    assert [r["tag"] for r in inbox.app.records(event="ran")] == ["signed", "handler"]

    inbox.configure({"app.previous_keys": [OTHER_KEY]})
    inbox.app.run("queue:retry", "all")
    inbox.drain()
    assert inbox.attempts("old key") == [("ran", 1)]
    (row,) = inbox.failures()
    assert "trust_unsigned" in row["exception"]

    # Unsigned is what pushRaw leaves it.
    inbox.configure({"crossqueue.trust_unsigned": True})
    inbox.app.run("queue:retry", "all")
    inbox.drain()
    assert inbox.attempts("unsigned") == [("ran", 1)]


def test_the_queue_commands(inbox):
    high, low = f"{inbox.queue}-high", inbox.queue

    def job(tag):
        return {"job": inbox.mirror, "data": {"tag": tag}}

    def ran():
        return [r["tag"] for r in inbox.app.records(event="ran")]

    inbox.send(job("low 1"), job("low 2"), queue=low)
    inbox.send(job("high 1"), job("high 2"), queue=high)
    inbox.app.run("queue:work", "--once", f"--queue={high},{low}")
    assert ran() == ["high 1"]
    inbox.drain(f"--queue={high},{low}")
    assert ran() == ["high 1", "high 2", "low 1", "low 2"]
    assert {run["attempt"] for run in inbox.app.records(event="ran")} == {1}

    inbox.send(*[job("never")] * 3)
    assert "ALERT" in inbox.app.run("queue:monitor", f"inbox:{low}", "--max=3")
    assert "Cleared 3 jobs" in inbox.app.run("queue:clear", "inbox")
    assert inbox.size() == 0


def test_a_stock_redis_queue_can_be_drained(open_inbox):
    with open_inbox("10", "redis") as inbox:
        inbox.configure({"crossqueue.trust_unsigned": True})
        inbox.configure({"queue.connections.redis.retry_after": 0})
        inbox.app.evaluate(rf"""
            $stock = app('queue')->connection('redis');
            $stock->push(new App\Jobs\RecordJob(tag: 'reserved'), '', '{inbox.queue}');
            $stock->pop('{inbox.queue}');
            $stock->push(new App\Jobs\RecordJob(tag: 'ready'), '', '{inbox.queue}');
            $stock->later(1, new App\Jobs\RecordJob(tag: 'delayed'), '', '{inbox.queue}');
        """)
        inbox.work_until(lambda: inbox.finished("reserved", "ready", "delayed"), "--tries=2")
        assert inbox.attempts("reserved") == [("ran", 2)]
        assert inbox.redis.keys(f"{inbox.key()}*") == []


def test_a_signature_does_not_cover_for_a_changed_job(open_inbox):
    with open_inbox("13", "redis") as inbox:
        inbox.app.evaluate(r"app('queue')->push(new App\Jobs\RecordJob(tag: 'genuine'));")
        payload = json.loads(inbox.redis.lindex(inbox.key(), 0))
        tripwire = 'O:12:"App\\Tripwire":0:{}'
        inbox.send(
            {**payload, "data": {**payload["data"], "command": tripwire}},
            {**payload, "illuminate:log:context": {"data": {"x": tripwire}, "hidden": {}}},
        )
        inbox.drain()
        assert inbox.attempts("genuine") == [("ran", 1)]
        assert len(inbox.failures()) == 2
        assert inbox.app.records(event="unserialized") == []
