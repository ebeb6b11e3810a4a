"""What Java and PHP see of a lost subscription, a panic in the background and a stalled broker."""

import signal
import time
from pathlib import Path

import pytest

HOSTS = ("java", "java25", "php")
MOST_MEBIBYTES = 128


@pytest.fixture(params=["redis", "rpc"])
def worker(request, shared_celery, url_of):
    if request.param == "redis":
        return shared_celery("5.7", url_of("redis"))
    return shared_celery("5.7", url_of("rabbitmq4"), backend="rpc://")


@pytest.mark.parametrize("fault", ["cut", "silence"])
def test_a_result_that_comes_while_the_subscription_is_lost(
    fault, worker, producer, proxy, cleanup
):
    url = proxy.to(worker.broker)
    settings = {"backend": "rpc://" if worker.backend == "rpc://" else url, "queue": worker.queue}
    callers = [producer(host, url, **settings, heartbeat=2) for host in ("java", "php")]
    assert [caller.call() for caller in callers] == ["5", "5"]
    worker.process.send_signal(signal.SIGSTOP)
    cleanup.callback(worker.process.send_signal, signal.SIGCONT)
    for caller in callers:
        caller.tell("call")
        assert caller.answer() == "sent"

    proxy.stall()
    worker.process.send_signal(signal.SIGCONT)
    # This task is behind theirs.
    assert worker.client.send_task("tasks.add", (1, 1)).get(120) == 2
    proxy.stalled = False
    getattr(proxy, fault)()

    assert [caller.answer() for caller in callers] == ["5", "5"]


@pytest.mark.parametrize("host", HOSTS)
class TestAPanic:
    @pytest.fixture
    def panicking(self, host, producer):
        def start(task, url, **options):
            return producer(host, url, env={"CROSSQUEUE_PANIC_IN": task}, **options)

        return start

    @pytest.mark.parametrize("kind", ["redis", "rabbitmq4"])
    def test_in_the_sender_leaves_its_send_unknown(self, kind, panicking, url_of):
        sender = panicking("sender", url_of(kind))

        assert (sender.send(), sender.kinds["internal"]) == ({"unknown"}, 1)
        assert sender.send() == {"stored"}

    @pytest.mark.parametrize("kind", ["redis", "rabbitmq4"])
    def test_in_a_consumer_loses_nothing(self, kind, panicking, url_of):
        consumer = panicking("consumer", url_of(kind))
        assert consumer.send(1, "plain") == {"stored"}

        consumer.tell("receive\nreceive")

        assert consumer.answer() == "internal"
        assert consumer.answer().startswith("00000000-")

    @pytest.mark.parametrize("task", ["subscriber", "operation"])
    def test_during_a_wait_fails_that_wait(self, task, panicking, shared_celery, redis_url):
        queue = shared_celery("5.7", redis_url).queue
        caller = panicking(task, redis_url, backend=redis_url, queue=queue)

        assert [caller.call(), caller.call()] == ["internal", "5"]

    def test_in_the_reader_of_replies_loses_none(self, panicking, shared_celery, url_of):
        worker = shared_celery("5.7", url_of("rabbitmq4"), backend="rpc://")
        caller = panicking("replies", worker.broker, backend="rpc://", queue=worker.queue)

        assert caller.call() == "5"
        assert "forced by a test" in caller.log.read_text()


def is_waiting(producer):
    """Whether every thread stays asleep for a second."""
    for _ in range(20):
        threads = Path(f"/proc/{producer.process.pid}/task").glob("*/stat")
        if any(") R " in thread.read_text() for thread in threads):
            return False
        time.sleep(0.05)
    return True


@pytest.mark.parametrize("host", ["java", "php"])
@pytest.mark.parametrize("kind", ["redis", "rabbitmq4"])
@pytest.mark.parametrize(("form", "padding"), [("plain", 0), ("job", 1_000_000)])
def test_memory_is_bounded_while_the_broker_stalls(
    form, padding, kind, host, producer, proxy, url_of
):
    # Tiny messages cost the most for each byte queued. Large ones time out and are replaced.
    sender = producer(host, proxy.to(url_of(kind)), timeout=1 if padding else 600)
    sender.recover(form)
    before, reported = sender.mebibytes("VmRSS"), len(sender.outcomes)

    def gained():
        return sender.mebibytes("VmHWM") - before

    def has_done_its_worst():
        return len(sender.outcomes) - reported > 34 if padding else is_waiting(sender)

    proxy.stall()
    sender.start(900_000, form, padding)
    sender.wait(lambda: gained() > MOST_MEBIBYTES or has_done_its_worst(), "the queue to fill")

    print(f"\n{host} on {kind}, {padding} bytes of padding: {gained():.0f} MiB gained")
    assert 8 < gained() < MOST_MEBIBYTES
