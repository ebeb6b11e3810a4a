"""On a broker that has gone silent, each call of Java and PHP ends by its own deadline."""

from time import sleep

import pytest

from faults.producer import GRACE

# However short a timeout is, the broker has this long to answer.
ANSWER_TIME = 1
TIMEOUT = 1.2


@pytest.fixture(params=["redis", "rabbitmq4"])
def url(request, url_of):
    return url_of(request.param)


@pytest.fixture
def callers(url, producer, proxy, redis_url, name):
    def start(**options):
        options = {"backend": proxy.to(redis_url), "heartbeat": 0, **options}
        hosts = ("java", "php")
        return [producer(host, proxy.to(url), queue=name + host, **options) for host in hosts]

    return start


def time(callers, call, timeout=0):
    """The kinds of error, as a set, and the longest duration."""
    for caller in callers:
        caller.tell(f"time {call} {timeout * 1000:.0f}")
    kinds, durations = zip(*(caller.timed() for caller in callers), strict=True)
    print(f"\n{call}({timeout}): {kinds} after {durations} s")
    return set(kinds), max(durations)


def assert_ends(callers, call, timeout, kinds, limit=None):
    found, longest = time(callers, call, timeout)
    assert found <= kinds
    assert timeout <= longest < (limit or timeout) + GRACE


def test_a_call_ends_at_its_own_timeout_and_loses_nothing(url, callers, proxy):
    java, _ = both = callers()
    assert [caller.send(1, "plain") for caller in both] == [{"stored"}] * 2
    proxy.stall()

    assert_ends(both, "receive", 0, {"connection"}, ANSWER_TIME)
    assert_ends(both, "receive", TIMEOUT, {"connection"})
    assert_ends(both, "ping", TIMEOUT, {"connection"})
    assert_ends(both, "get", TIMEOUT, {"timeout"})
    assert_ends([java], "health", TIMEOUT, {"connection"})
    if url.startswith("amqp"):
        assert_ends(both, "request", TIMEOUT, {"timeout"})

    proxy.stalled = False
    proxy.cut()
    for caller in both:
        caller.tell("receive")
        assert caller.answer().startswith("00000000-")


def test_close_ends_by_the_clients_timeout(url, callers, proxy):
    timeout = 2
    both = callers(timeout=timeout)
    for caller in both:
        caller.recover("plain")
        caller.tell("receive")
        assert caller.answer().startswith("00000000-")
    proxy.stall()

    # Each client still owes the broker something, and the consumer holds a message.
    for call, client in [("receive", "consumer"), ("ping", "celery"), ("request", "publisher")]:
        time(both, call)
        assert_ends(both, f"close-{client}", 0, {"-"}, timeout)


def test_a_ping_ends_on_time_when_the_broker_goes_silent_in_the_middle(callers, proxy):
    both = callers()
    for caller in both:
        caller.recover("task")
    for caller in both:
        caller.tell("time ping 2500")
    sleep(1)
    proxy.stall()

    assert all(2.5 <= caller.timed()[1] < 2.5 + GRACE for caller in both)
