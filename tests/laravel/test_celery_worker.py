"""Laravel as a Celery worker, called by Celery's own client."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from celery import Celery, chain, chord
from celery.exceptions import TaskRevokedError

PATIENCE = 90


def connect(inbox, backend):
    rules = {"sources": [{"celery": inbox.queue}]}
    inbox.configure({"crossqueue.queues": {inbox.queue: rules}})
    # With none named, results go to the broker itself: to its Redis, or by rpc://.
    if backend not in ("rpc://", inbox.url):
        inbox.configure({"crossqueue.celery": {"backend": backend}})
    client = Celery(broker=inbox.url, backend=backend, set_as_current=False)
    client.conf.task_default_queue = inbox.queue
    return inbox.stack.enter_context(client)


def serve(inbox, backend):
    client = connect(inbox, backend)
    inbox.start()
    return client


def test_python_gets_the_result_or_the_failure(inbox, redis_url, plain):
    uses_rpc = not inbox.on_redis and inbox.app.version in ("8", "13")
    client = serve(inbox, "rpc://" if uses_rpc else redis_url)

    def send(*args, name="orders.import", kwargs=None, **options):
        return client.send_task(name, args, kwargs, **options)

    placed_at = datetime(2030, 1, 2, 3, 4, 5, 6, tzinfo=UTC)
    due = time.time() + 2
    later = send(5, "later", eta=datetime.fromtimestamp(due, UTC))
    named = send(1, kwargs={"tag": "named", "status": "paid", "placed_at": placed_at}, priority=5)
    retried = send(2, "retried", kwargs={"fail_times": 1}, compression="zlib")
    failing = send(3, "failing", kwargs={"fail_times": 9})
    expired = send(4, "expired", countdown=1, expires=datetime.now(UTC) + timedelta(seconds=0.9))
    unknown, incomplete = send(name="nobody.knows"), send()
    pickled, unsendable = send(6, serializer="pickle"), send("return a resource", name="misbehave")

    assert named.get(PATIENCE) == {"imported": 1, "status": "paid"}
    assert plain(inbox.runs("named")[0]["data"])[2][1] == placed_at.isoformat()
    assert retried.get(PATIENCE)["imported"] == 2
    for result, reason in [
        (failing, "failed on purpose"),
        (unknown, "no route for the Celery task"),
        (incomplete, r"no value for \$orderId"),
        (pickled, "only application/json"),
        (unsendable, "resource"),
    ]:
        with pytest.raises(Exception, match=reason):
            result.get(PATIENCE)
    assert type(failing.result).__name__ == "RuntimeException"
    assert later.get(PATIENCE)["imported"] == 5
    assert inbox.app.records(event="middleware", tag="later")[0]["at"] >= due
    assert inbox.attempts("later") == inbox.attempts("return a resource") == [("ran", 1)]
    # RabbitMQ itself drops a message that expires before a worker takes it.
    if inbox.on_redis:
        with pytest.raises(TaskRevokedError):
            expired.get(PATIENCE)
    assert inbox.runs("expired") == []
    assert len(inbox.failures()) == 5


@pytest.mark.parametrize("broker", ["redis", "rabbitmq4"])
def test_workflows_go_on_past_laravel_or_fail_visibly(open_inbox, broker, shared_celery, redis_url):
    with open_inbox("13", broker) as inbox:
        python = shared_celery("5.7", inbox.url)
        client = serve(inbox, redis_url)

        def in_python(name, *args):
            return client.signature(f"tasks.{name}", args, queue=python.queue)

        def in_laravel(*args):
            return client.signature("orders.import", args, queue=inbox.queue)

        steps = chain(in_python("add", 40, 2), in_laravel("step"), in_python("echo"), app=client)
        assert steps.delay().get(PATIENCE) == {"imported": 42, "status": "open"}

        members = chord([in_laravel(1, "member")], in_python("echo"), app=client)
        with pytest.raises(Exception, match="only a Celery worker can count"):
            members.delay().get(PATIENCE)
        assert inbox.runs("member") == []
        assert len(inbox.failures()) == 1


def test_a_task_that_deletes_itself_and_never_returns_raises(open_inbox, redis_url):
    with open_inbox("10", "redis") as inbox:
        client = connect(inbox, redis_url)
        reasons = {
            "delete, fail": "gave up",
            "delete, hang": "timed out",
            "delete, exit": "stopped",
        }
        results = {steps: client.send_task("stumble", [steps]) for steps in reasons}
        inbox.work_until(lambda: all(r.ready() for r in results.values()), "--timeout=2")
        for steps, reason in reasons.items():
            with pytest.raises(Exception, match=reason):
                results[steps].get(PATIENCE)
            assert inbox.attempts(steps) == [("ran", 1)]
        assert inbox.size() == 0


@pytest.mark.parametrize("broker", ["redis", "rabbitmq4"])
def test_the_last_possible_eta_does_not_block_the_queue(open_inbox, broker, redis_url):
    with open_inbox("10", broker) as inbox:
        client = serve(inbox, redis_url)
        client.send_task("orders.import", [1, "never"], eta=datetime.max.replace(tzinfo=UTC))
        assert client.send_task("orders.import", [2]).get(PATIENCE)["imported"] == 2
        assert inbox.runs("never") == inbox.failures() == []


def test_tasks_that_cannot_be_answered_or_delayed_do_not_block_the_queue(
    open_inbox, private_broker, redis_url
):
    backend = private_broker("redis")
    with open_inbox("10", "redis") as inbox:
        client = connect(inbox, redis_url)
        client.send_task("orders.import", [1, "expired"], expires=datetime(2001, 1, 1, tzinfo=UTC))
        inbox.configure({"crossqueue.celery": {"backend": backend.url}})
        inbox.configure({"queue.connections.inbox.timeout": 2})
        backend.kill()
        inbox.drain()
        assert inbox.runs("expired") == inbox.failures() == []
        assert inbox.size() == 0

    with open_inbox("10", "rabbitmq4") as inbox:
        # The name of its delay queue would be longer than RabbitMQ allows.
        inbox.queue = inbox.queue.ljust(243, "x")
        inbox.configure({"queue.connections.inbox.queue": inbox.queue})
        result = serve(inbox, redis_url).send_task("orders.import", [1], countdown=9000)
        with pytest.raises(Exception, match="cannot be kept for later"):
            result.get(PATIENCE)
