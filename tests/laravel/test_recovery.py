"""Jobs that end at an awkward moment, and messages that must not block or stop a worker."""

import os
import signal

import pytest
import redis

from lab.process import wait_until


def stumble(steps, **arguments):
    return {"kind": "stumble", "steps": steps, **arguments}


def route_by(inbox, rule="json:kind"):
    inbox.configure({"crossqueue.queues": {inbox.queue: {"route_by": rule}}})


@pytest.fixture
def inbox(open_inbox):
    with open_inbox("10", "redis") as opened:
        yield opened


@pytest.fixture
def fragile(open_inbox, private_broker):
    """An inbox on a Redis of its own, which it gives up on after a second."""
    broker = private_broker("redis")
    with open_inbox("10", broker.url) as inbox, redis.Redis.from_url(broker.url) as client:
        inbox.broker, inbox.redis = broker, client
        inbox.configure({"queue.connections.inbox.timeout": 1})
        route_by(inbox)
        yield inbox


@pytest.mark.parametrize(("version", "broker"), [("10", "rabbitmq4"), ("lumen", "redis")])
def test_a_job_that_fails_inside_a_transaction_gets_one_row(open_inbox, version, broker):
    with open_inbox(version, broker) as inbox:
        route_by(inbox)
        endings = ["begin, fail, commit", "begin, fail, roll back", "begin, hang"]
        inbox.send(*map(stumble, endings))
        inbox.work_until(lambda: all(map(inbox.failures, endings)), "--timeout=2")
        for steps in endings:
            assert len(inbox.failures(steps)) == 1
            assert inbox.attempts(steps) == [("ran", 1)]
        assert len(inbox.app.records(event="JobFailed")) == 3
        assert inbox.size() == 0


@pytest.mark.parametrize("rule", ["json:kind", r"App\KindResolver"])
def test_a_class_keeps_its_settings_after_one_death(inbox, rule):
    route_by(inbox, rule)
    inbox.configure({"crossqueue.routes": {"stumble*": r"App\Jobs\Stumble"}})
    inbox.send(stumble("kill", tries=2, noun="stumble", verb="once"))
    inbox.work_until(lambda: inbox.app.records(event="JobProcessed") or inbox.failures())
    assert inbox.attempts("kill") == [("ran", 1), ("ran", 2)]


def test_a_producers_words_do_not_stop_the_worker(inbox):
    route_by(inbox)
    inbox.send({"kind": "Lost connection"}, {"job": inbox.mirror, "data": {"tag": "behind"}})
    inbox.drain()
    assert "Lost connection" in inbox.failures()[0]["exception"]
    assert inbox.attempts("behind") == [("ran", 1)]


def test_a_constructor_that_hangs_times_out(inbox):
    route_by(inbox)
    inbox.send(stumble("hang when built"))
    inbox.work_until(inbox.failures, "--timeout=1")
    assert "resolver or constructor has timed out" in inbox.logs()
    assert inbox.size() == 0


def test_a_job_that_cannot_be_released_is_handed_back(fragile):
    fragile.configure({"queue.connections.inbox.retry_after": 10})
    fragile.send(stumble("freeze, throw", tries=2))
    worker = fragile.start()
    os.waitpid(worker.pid, os.WUNTRACED)
    # Redis forgets the paused write of a client that is gone.
    fragile.redis.client_pause(120_000, all=False)
    worker.send_signal(signal.SIGCONT)
    wait_until(lambda: "Crossqueue\\" in fragile.logs(), "the release to fail")
    fragile.redis.client_kill_filter(_type="normal", skipme=True)
    fragile.redis.client_unpause()
    wait_until(lambda: fragile.app.records(event="JobProcessed"), "the second attempt")
    assert fragile.attempts("freeze, throw") == [("ran", 1), ("ran", 2)]


def test_a_take_that_redis_answers_too_late_costs_no_try(fragile):
    pausing = {"job": r"App\Jobs\Gateway\Pause@handle", "data": {}}
    fragile.send(pausing, {"job": fragile.mirror, "data": {"tag": "waiting"}})
    worker = fragile.start("--tries=1")
    wait_until(lambda: fragile.app.records(event="JobProcessed"), "the pause")
    fragile.broker.pause()
    worker.send_signal(signal.SIGCONT)
    wait_until(lambda: "Crossqueue\\" in fragile.logs(), "the take to time out")
    fragile.broker.resume()
    wait_until(lambda: fragile.runs("waiting") or fragile.failures(), "the job")
    assert fragile.attempts("waiting") == [("ran", 1)]
