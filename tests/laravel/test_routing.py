"""Where messages come from, and what a handler can see of them."""

import json
from datetime import UTC, datetime

import pytest

from lab import laravel
from lab.process import LabError

ON_RABBITMQ = [("8", "rabbitmq3"), ("10", "rabbitmq4"), ("13", "rabbitmq3"), ("lumen", "rabbitmq4")]


@pytest.mark.parametrize(("version", "broker"), ON_RABBITMQ)
def test_a_handler_sees_the_same_message_at_every_attempt_and_replies(open_inbox, version, broker):
    with open_inbox(version, broker) as inbox:
        exchange, replies = f"{inbox.queue}-shop", f"{inbox.queue}-replies"
        rules = {"bind": {exchange: ["mirror.*"]}, "route_by": "routing_key"}
        inbox.configure({"crossqueue.queues": {inbox.queue: rules}})
        inbox.drain()
        with inbox.channel() as channel:
            channel.queue_declare(replies, durable=True)
        data = {"tag": "asked", "failTimes": 2}
        properties = {"reply_to": replies, "correlation_id": "c-1", "priority": 3, "type": "ask"}
        properties |= {"user_id": "guest", "expiration": "600000", "app_id": "网关"}
        headers = {"big": 2**62, "nested": {"list": [1, "二", None]}}
        when = {"when": datetime(2030, 1, 2, tzinfo=UTC)}
        route = {"exchange": exchange, "routing_key": "mirror.me"}
        inbox.send(data, **route, headers={**headers, **when}, **properties)
        inbox.work_until(inbox.failures, "--tries=2", "--backoff=1")
        inbox.app.run("queue:retry", "all")
        inbox.drain()

        first, *later = inbox.app.records(event="saw")
        assert later == [first, first]
        assert first["properties"] == {**properties, "delivery_mode": 2}
        assert first["headers"].pop("when")["date"].startswith("2030-01-02 00:00:00")
        assert first["headers"] == headers
        assert (first["exchange"], first["routingKey"]) == (exchange, "mirror.me")
        assert json.loads(bytes.fromhex(first["body"])) == data
        with inbox.channel() as channel:
            _, reply, body = channel.basic_get(replies, auto_ack=True)
        assert json.loads(body) == {"echo": data}
        assert (reply.correlation_id, reply.content_type) == ("c-1", "application/json")
        assert reply.headers == {"from": "laravel"}


def test_each_kind_of_route_by(open_inbox):
    with open_inbox("13", "rabbitmq4") as inbox:
        kinds = ["type", "header:kind", "json:payload.0.kind", r"App\KindResolver"]
        queues = {f"{inbox.queue}-{n}": {"route_by": kind} for n, kind in enumerate(kinds)}
        inbox.configure({"crossqueue.queues": queues})
        by_type, by_header, by_json, by_class = queues
        order = {"order_id": 1, "tag": "routed"}
        inbox.send(order, queue=by_type, type="orders.import")
        inbox.send(order, queue=by_header, headers={"kind": "orders.import"})
        inbox.send({**order, "payload": [{"kind": "orders.import"}]}, queue=by_json)
        inbox.send({**order, "noun": "orders", "verb": "import"}, queue=by_class)
        for queue in queues:
            inbox.send(order, queue=queue)
        inbox.send(b"{broken", queue=by_type, type="orders.import", content_type="application/json")
        inbox.drain(f"--queue={','.join(queues)}")
        assert inbox.attempts("routed") == [("ran", 1)] * 4
        reasons = [row["exception"] for row in inbox.failures()]
        assert sum("no value for the queue's route_by" in reason for reason in reasons) == 4
        assert sum("not valid JSON" in reason for reason in reasons) == 1


def test_plain_redis_lists_feed_a_queue_in_order(open_inbox):
    with open_inbox("8", "redis") as inbox:
        left, right = f"{inbox.queue}-left", f"{inbox.queue}-right"
        sources = [{"list": left}, {"list": right, "end": "right"}]
        rules = {"sources": sources, "fallback": inbox.mirror}
        inbox.configure({"crossqueue.queues": {inbox.queue: rules}})
        inbox.redis.rpush(left, '{"tag": 1}', '{"tag": 1}', '{"tag": 2}')
        inbox.redis.lpush(right, '{"tag": 3}', '{"tag": 4}')
        assert inbox.size() == 5
        inbox.drain()
        seen = [(r["tag"], r["routingKey"]) for r in inbox.app.records(event="saw")]
        assert seen == [(1, left), (1, left), (2, left), (3, right), (4, right)]


def test_a_mistake_in_the_configuration_is_named(open_inbox):
    with open_inbox("10", "redis") as inbox:
        inbox.configure({"crossqueue.queues": {"orders": {"route_by": "routingkey"}}})
        with pytest.raises(LabError, match=r"queues\.orders\.route_by: expected json:PATH"):
            inbox.drain()


@pytest.mark.parametrize("version", laravel.VERSIONS)
def test_alias_jobs_run_on_stock_connections(open_inbox, version, plain):
    with open_inbox(version, "redis") as inbox:
        data = "['order_id' => PHP_INT_MAX, 'tag' => 'alias', 'failTimes' => 2]"
        inbox.dispatch(
            f"Job::alias('orders.import', {data}, tries: 2), Job::alias('nobody.knows', tries: 5)"
        )
        for payload in inbox.redis.lrange(inbox.key(), 0, -1):
            row = {**json.loads(payload)}
            row |= {"uuid": "db-" + row["uuid"]}
            columns = "queue, payload, attempts, available_at, created_at"
            insert = f"insert into jobs ({columns}) values (?, ?, 0, 0, 0)"
            inbox.app.query(insert, inbox.queue, json.dumps(row))

        def drain_both():
            for connection in ("redis", "database"):
                inbox.drain(connection, f"--queue={inbox.queue}")

        drain_both()
        assert len(inbox.app.records(event="failed", tag="alias")) == 2
        assert len(inbox.failures("nobody.knows")) == 2
        inbox.app.run("queue:retry", "all")
        drain_both()
        assert inbox.attempts("alias") == [("threw", 1), ("threw", 2)] * 2 + [("ran", 1)] * 2
        assert {plain(run["data"])[0] for run in inbox.runs("alias")} == {2**63 - 1}


@pytest.mark.parametrize(("version", "broker"), [("8", "redis"), ("13", "rabbitmq4")])
def test_a_routed_classs_deadline_is_set_once_and_anew_by_queue_retry(open_inbox, version, broker):
    with open_inbox(version, broker) as inbox:
        inbox.configure({"crossqueue.queues": {inbox.queue: {"fallback": r"App\Jobs\Persist"}}})
        inbox.send({})
        inbox.work_until(inbox.failures)
        deadlines = [r["until"] for r in inbox.app.records(event="persisted")]
        assert len(set(deadlines)) == 1

        inbox.app.run("queue:retry", "all")
        inbox.app.run("queue:work", "--once")
        assert inbox.app.records(event="persisted")[-1]["until"] > deadlines[0]
