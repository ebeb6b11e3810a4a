"""Java and PHP send through one fault after another, and every id is accounted for.

FAULT_SEED picks the order and the moments. FAULT_ROUNDS is how often each fault comes, and
FAULT_SENDS how many sends each producer makes for each fault.
"""

import os
import random
import re
import time
from collections import Counter
from contextlib import closing
from itertools import dropwhile, product

import pytest
import redis

from faults import queues
from faults.producer import GRACE
from lab import brokers
from lab.process import wait_until

SEED = int(os.environ.get("FAULT_SEED", "1"))
ROUNDS = int(os.environ.get("FAULT_ROUNDS", "1"))
SENDS = int(os.environ.get("FAULT_SENDS", "1200"))
TIMEOUT = 3
OPTIONS = {"timeout": TIMEOUT, "heartbeat": 2, "maxQueuedBytes": 200_000}
WHO_LEADS = """
{ok, Queue} = rabbit_amqqueue:lookup(rabbit_misc:r(<<"/">>, queue, <<"%s">>)),
{ok, Members, {_, Leader}} = ra:members(amqqueue:get_pid(Queue)),
{length(Members), Leader}.
"""

pytestmark = [
    pytest.mark.timeout(900 * ROUNDS),
    pytest.mark.filterwarnings("ignore:BlockingConnection is deprecated"),
]


class Run:
    """Both producers on one queue. The methods from `kill` to `leader` are the faults."""

    def __init__(self, producer, proxy, nodes, queue, url=None, **options):
        self.proxy, self.nodes, self.queue, self.broker = proxy, nodes, queue, nodes[0]
        url = url or ";".join(proxy.to(node.url) for node in nodes)
        self.producers = [producer(host, url, **OPTIONS, **options) for host in ("java", "php")]
        self.random, self.found, self.faults = random.Random(SEED), Counter(), Counter()
        self.destroyed, self.counted = set(), 0
        self.recover()

    def suffer(self, *faults):
        for _ in range(ROUNDS):
            for fault in self.random.sample(faults, len(faults)):
                fault()
                self.recover()
                self.faults[fault.__name__] += 1

    def kill(self):
        self.interrupt(self.broker.kill)
        self.await_outcome("not_stored")
        self.broker.start()

    def cut(self):
        self.interrupt(self.proxy.cut)

    def silence(self):
        self.interrupt(self.proxy.silence)

    def delete_lists(self):
        destroyed = Counter()
        self.interrupt(lambda: destroyed.update(queues.destroy_lists(self.broker.url, self.queue)))
        self.found += destroyed

    def delete(self):
        for node in self.nodes:
            brokers.rabbitmqctl(node.url, "trace_on")
        wait_until(self.delete_among_sends, "a deletion to fall among the sends")

    def delete_among_sends(self):
        """A deletion counts what it destroys, but names nothing, and RabbitMQ also confirms what
        reaches the queue as it goes. So the tracer must vouch for each stored send that is gone."""
        self.drain()
        earlier = set(self.outcomes())
        with queues.traced(self.broker.url, self.queue) as (delete, routed):
            self.recover()
            self.interrupt(lambda: None)
            counted = delete()
            self.finish()
            burst = set(self.outcomes()) - earlier
            self.recover()
            self.drain()
            sends = {key: value for key, value in self.outcomes().items() if key not in earlier}
            absent = Counter(value for key, value in sends.items() if key not in self.found)
            gone = {key for key in sends if sends[key] == "stored" and key not in self.found}
            wait_until(lambda: gone <= routed(), "the tracer to vouch for what is gone", 30)
            assert not any(sends.get(key) == "not_stored" for key in routed())
        assert gone <= burst and counted <= absent["stored"] + absent["unknown"]
        # Once a client has reached the new queue, nothing more of its own may go missing.
        for producer, form in product(self.producers, range(3)):
            own = sorted(key for key in sends if key in producer.outcomes and key % 3 == form)
            assert gone.isdisjoint(dropwhile(lambda key: key not in self.found, own))
        self.destroyed |= gone
        self.counted += counted
        return gone and not burst.isdisjoint(self.found)

    def alarm(self):
        brokers.rabbitmqctl(self.broker.url, "set_vm_memory_high_watermark", "absolute", "1MB")
        self.start()
        self.await_outcome("unknown")
        brokers.rabbitmqctl(self.broker.url, "set_vm_memory_high_watermark", "0.4")

    def overflow(self):
        self.drain()
        limit = {"x-max-length": 2 * SENDS - SENDS // 4, "x-overflow": "reject-publish"}
        queues.declare(self.broker.url, self.queue, limit)
        self.start()
        self.finish()
        self.drain()

    def maxmemory(self):
        with redis.from_url(self.broker.url) as client:
            self.interrupt(lambda: client.config_set("maxmemory", 1))
            self.await_outcome("not_stored")
            client.config_set("maxmemory", 0)

    def leader(self):
        answer = brokers.rabbitmqctl(self.broker.url, "eval", WHO_LEADS % self.queue)
        members, name = re.search(r"\{(\d+),'?([\w@]+)", answer).groups()
        assert members == "3"
        [leader] = [node for node in self.nodes if node.node == name]
        self.interrupt(leader.kill)
        self.recover()
        leader.start()

    def start(self):
        for producer in self.producers:
            producer.start(SENDS)

    def interrupt(self, action):
        """Starts the sends, and runs `action` somewhere in their first half."""
        self.proxy.after(self.random.randrange(50 * SENDS, 400 * SENDS), action)
        self.start()
        assert self.proxy.sprung.wait(180)

    def await_outcome(self, outcome):
        """Waits until each producer has reported one more of these, or has nothing left to send."""
        for producer, before in [(it, it.totals[outcome]) for it in self.producers]:
            producer.wait(
                lambda p=producer, n=before: p.totals[outcome] > n or p.is_idle(), outcome
            )

    def finish(self):
        for producer in self.producers:
            producer.wait(producer.is_idle, "every send to be reported", 600)

    def recover(self):
        self.finish()
        for producer in self.producers:
            producer.recover()

    def drain(self):
        self.found += queues.drain(self.broker.url, self.queue)

    def outcomes(self):
        return {key: value for it in self.producers for key, value in it.outcomes.items()}

    def account(self, title):
        """Prints the totals, checks every report, and gives how many there were of each kind."""
        outcomes = self.outcomes()
        totals, longest = Counter(outcomes.values()), max(it.longest for it in self.producers)
        present = Counter(outcomes[number] for number in self.found)
        wrong = {
            "stored but missing": totals["stored"] - present["stored"] - len(self.destroyed),
            "not stored but present": present["not_stored"],
            "duplicated": sum(count > 1 for count in self.found.values()),
            "under another id": totals["misnamed"],
        }
        kinds = sum((it.kinds for it in self.producers), Counter())
        print(f"\n{title}, seed {SEED}: {len(outcomes)} sends, faults {dict(self.faults)}")
        print(f"  {dict(totals)}, of which {present['unknown']} unknown were present")
        print(f"  {wrong}\n  errors {dict(kinds - Counter({'-': kinds['-']}))}")
        print(f"  {len(self.destroyed)} went with a deleted queue, which counted {self.counted}")
        print(f"  the longest call took {longest:.2f} s, with a timeout of {TIMEOUT} s")
        assert not any(wrong.values())
        assert longest < TIMEOUT + GRACE
        assert set(kinds) <= {"-", "connection", "timeout", "rejected", "unroutable"}
        return totals + kinds


def test_redis(producer, proxy, private_broker, name):
    run = Run(producer, proxy, [private_broker("redis", "appendfsync always")], name)

    run.suffer(run.kill, run.cut, run.silence, run.maxmemory, run.delete_lists)

    run.drain()
    assert {"not_stored", "unknown", "rejected"} <= set(run.account("Redis"))


@pytest.mark.parametrize("kind", ["rabbitmq4", "rabbitmq3"] if ROUNDS > 1 else ["rabbitmq4"])
def test_classic_queue(kind, producer, proxy, private_broker, name):
    run = Run(producer, proxy, [private_broker(kind)], name)

    run.suffer(run.kill, run.cut, run.silence, run.alarm, run.overflow, run.delete)

    run.drain()
    assert {"not_stored", "unknown", "rejected"} <= set(run.account(f"{kind}, classic queue"))


def test_quorum_queue(producer, proxy, private_broker, cleanup, name):
    nodes = [first := private_broker("rabbitmq4")]
    for _ in range(2):
        nodes.append(cleanup.enter_context(closing(brokers.RabbitMq("rabbitmq4", [], first))))
        nodes[-1].start()
    run = Run(producer, proxy, nodes, name, quorum=True)

    run.suffer(run.leader, run.cut, run.delete)

    run.drain()
    assert "unknown" in run.account("rabbitmq4, quorum queue on three nodes")


def test_quorum_queue_on_rabbitmq3(producer, proxy, private_broker, name):
    """Its channels can crash, or never confirm again, when their quorum queue is deleted."""
    run = Run(producer, proxy, [private_broker("rabbitmq3")], name, quorum=True)

    run.suffer(run.delete)

    run.drain()
    run.account("rabbitmq3, quorum queue")


def test_sentinel_failover(producer, proxy, replicated, name):
    master, options = replicated.master, {**replicated.options, "waitReplicas": 1}
    run = Run(producer, proxy, [master], name, url=replicated.url, **options)

    run.start()
    run.await_outcome("stored")
    master.kill()
    killed = time.monotonic()
    run.start()
    wait_until(lambda: replicated.master_url() != master.url, "the failover")
    promoted = time.monotonic()
    for it in run.producers:
        it.read()
    run.await_outcome("stored")
    resumed = time.monotonic()
    run.recover()

    run.faults["failover"], run.found = 1, queues.drain(replicated.master_url(), name)
    run.account("Redis under Sentinel, with waitReplicas")
    print(f"  new master after {promoted - killed:.1f} s, stored after {resumed - killed:.1f} s")
