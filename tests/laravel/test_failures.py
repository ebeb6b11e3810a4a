"""Workers that die, pause or cannot record a failure, and brokers that restart."""

import os
import signal

import pytest

from lab.process import wait_until


def misbehave(how):
    return {"kind": "misbehave", "how": how}


def innocent(tag):
    return {"job": r"App\Jobs\RecordHandler@handle", "data": {"tag": tag}}


def route_by_kind(inbox):
    inbox.configure({"crossqueue.queues": {inbox.queue: {"route_by": "json:kind"}}})


def test_a_job_that_kills_its_worker_runs_out_of_tries_and_the_others_keep_theirs(inbox):
    route_by_kind(inbox)
    killers = ["kill", "exit", "hang"]
    inbox.send(*[message for how in killers for message in (misbehave(how), innocent("behind"))])
    inbox.send(misbehave("delete, then kill"))
    inbox.work_until(
        lambda: len(inbox.app.records(event="failed")) == 3 and inbox.runs("delete, then kill")
    )
    inbox.drain()
    assert len(inbox.failures()) == 3
    for how in killers:
        assert len(inbox.runs(how)) == 2
        assert len(inbox.app.records(event="failed", tag=how)) == 1
    assert inbox.attempts("hang") == [("ran", 1), ("ran", 2)]
    assert inbox.attempts("behind") == [("ran", 1)] * 3
    assert inbox.attempts("delete, then kill") == [("ran", 1)]
    assert inbox.size() == 0


@pytest.mark.parametrize("broker", ["redis", "rabbitmq4"])
def test_a_message_that_kills_the_worker_before_it_runs_does_not_block_the_queue(
    open_inbox, broker
):
    with open_inbox("10", broker) as inbox:
        route_by_kind(inbox)
        inbox.configure({"test.memory_limit": "32M"})
        too_big = {"job": inbox.mirror, "data": [[0]] * 300_000}
        inbox.send(misbehave("exit when built"), too_big, innocent("behind"))
        inbox.work_until(lambda: len(inbox.failures()) == 2)
        assert inbox.attempts("behind") == [("ran", 1)]


def test_a_quorum_queue_counts_the_first_death_too(open_inbox):
    with open_inbox("13", "rabbitmq4") as inbox:
        route_by_kind(inbox)
        inbox.configure({"queue.connections.inbox.queue_settings": {"quorum": True}})
        assert inbox.size() == 0
        inbox.send(misbehave("kill"), routing_key=inbox.queue)
        inbox.work_until(inbox.failures)
        assert inbox.attempts("kill") == [("ran", 1), ("ran", 2)]


def test_nothing_is_lost_while_failed_jobs_is_missing(inbox):
    inbox.app.artisan()
    inbox.app.query("alter table failed_jobs rename to elsewhere")
    inbox.send(b"nobody wants this", {"job": inbox.mirror, "data": {"tag": "x", "failTimes": 9}})
    inbox.drain()
    assert "failed_jobs did not take it: SQLSTATE" in inbox.logs()
    assert "nobody wants this" not in (inbox.app.state / "laravel.log").read_text()

    inbox.app.query("alter table elsewhere rename to failed_jobs")
    inbox.work_until(lambda: len(inbox.failures()) == 2)
    assert "names no job" in inbox.failures("nobody wants this")[0]["exception"]
    assert "failed on purpose" in inbox.failures("failTimes")[0]["exception"]
    assert inbox.attempts("x") == [("threw", 1)]
    assert len(inbox.app.records(event="failed", tag="x")) == 1

    inbox.app.run("queue:retry", "all")
    inbox.drain()
    assert inbox.attempts("x") == [("threw", 1), ("threw", 1)]


def test_a_paused_worker_holds_no_job(inbox):
    inbox.configure({"queue.connections.inbox.block_for": 0.2})
    pausing = {"job": r"App\Jobs\Gateway\Pause@handle", "data": {}}
    inbox.send(pausing, *[innocent("waiting")] * 5)
    paused = inbox.start()
    wait_until(lambda: inbox.app.records(event="JobProcessed"), "the pause")
    inbox.drain()
    assert inbox.attempts("waiting") == [("ran", 1)] * 5

    os.kill(paused.pid, signal.SIGCONT)
    inbox.send(innocent("resumed"))
    wait_until(lambda: inbox.finished("resumed"), "the worker to resume")
    paused.terminate()
    assert paused.wait(60) == 0


def test_a_job_that_lasts_five_heartbeats_is_acknowledged_once(inbox):
    inbox.configure({"queue.connections.inbox.heartbeat": 1})
    inbox.app.evaluate(r"app('queue')->push(new App\Jobs\RecordJob(tag: 'long', sleep: 5));")
    # The second worker would take the job if the first one's connection or lease lapsed.
    inbox.start("--tries=9")
    inbox.work_until(lambda: inbox.app.records(event="JobProcessed"), "--tries=9")
    assert len(inbox.app.records(event="JobProcessing")) == 1
    assert inbox.size() == 0


def test_a_broker_crash_costs_waiting_jobs_no_try(open_inbox, private_broker):
    broker = private_broker("rabbitmq4")
    with open_inbox("13", broker.url) as inbox:
        inbox.send(*[innocent("waiting")] * 5)
        with inbox.channel() as channel:
            assert all(channel.basic_get(inbox.queue)[0] for _ in range(3))
        broker.kill()
        broker.start()
        inbox.drain("--tries=1")
        assert inbox.attempts("waiting") == [("ran", 1)] * 5
        assert inbox.failures() == []
