"""Every kind of message goes through one stock worker, and its failures through queue:retry."""

import base64
import gzip
import json
import uuid

import pytest

EXACT = {
    "text": "订单 😀 \0 / \\",
    "big": 2**63 - 1,
    "float": 0.30000000000000004,
    "one": 1.0,
    "order": {"z": 1, "a": 2},
}
BINARY = b"\xff\x00\xfe"
TRIPWIRE = 'O:12:"App\\Tripwire":0:{}'
OBJECT_HANDLER = r"Illuminate\Queue\CallQueuedHandler@call"
REPEATED_UUID = str(uuid.uuid4())

REJECTED = {
    "not allowed": (
        {"uuid": REPEATED_UUID, "job": r"App\Jobs\RecordHandler@withoutDelete", "data": {}},
        "add it to allow",
    ),
    "wrong hint": (
        {"job": r"App\Jobs\Gateway\WrongHint@handle", "data": {}},
        r"type its first parameter as Illuminate\Contracts\Queue\Job",
    ),
    "unsigned": (
        {"job": OBJECT_HANDLER, "data": {"command": TRIPWIRE}},
        "give its producer the key",
    ),
    "falsely signed": (
        {"job": OBJECT_HANDLER, "data": {"command": TRIPWIRE}, "crossqueueSignature": "AAAA"},
        "is not signed",
    ),
    "another spelling": (
        {"job": OBJECT_HANDLER.lower(), "data": {"command": TRIPWIRE}},
        "would unserialize its data",
    ),
    "no route": (
        {
            "job": r"Crossqueue\Laravel\AliasHandler@call",
            "data": {"alias": "nobody.knows", "json": "{}"},
        },
        'no route for the alias "nobody.knows"',
    ),
    "missing argument": ({"kind": "orders.import", "tag": "missing"}, "no value for $orderId"),
    "fraction": ({"kind": "orders.import", "order_id": 1.5}, "no value for $orderId"),
    "unknown case": ({"kind": "orders.import", "orderId": 1, "status": "x"}, "for $status"),
    "no such day": ({"kind": "orders.import", "orderId": 1, "placedAt": "2030-02-30"}, "$placedAt"),
    "bad timeout": ({"job": "A@b", "data": {}, "timeout": "abc"}, "timeout: must be a number"),
    "cut short": (b'{"job":"App\\\\Jobs\\\\Gateway\\\\Mirror@handle","da', "not valid JSON"),
    "cut gzip": (gzip.compress(b"{}" * 100)[:-9], "damaged or cut short"),
}
BODIES = {
    k: b if isinstance(b, bytes) else json.dumps(b).encode() for k, (b, _) in REJECTED.items()
}


def original(row):
    body = json.loads(row["payload"])["data"]["body"]
    return body.encode() if isinstance(body, str) else base64.b64decode(body["base64"])


@pytest.fixture(scope="module")
def worked(shared_inbox):
    inbox, mirror = shared_inbox, shared_inbox.mirror
    rules = {"route_by": "json:kind", "fallback": mirror}
    allow = [*inbox.app.config["crossqueue.allow"], r"illuminate\*"]
    inbox.configure({"crossqueue.queues": {inbox.queue: rules}, "crossqueue.allow": allow})
    context = {"illuminate:log:context": {"data": {"x": TRIPWIRE}, "hidden": {}}}
    twice = {"uuid": REPEATED_UUID, "job": mirror, "data": {"tag": "twice", "failTimes": 2}}
    order = {"kind": "orders.import", "unknown": True}
    inbox.send(
        {"job": mirror, "data": {"tag": "bare", "failTimes": 2, **EXACT}, "maxTries": 2},
        {"job": r"\App\Jobs\RecordHandler@handle", "data": {"tag": "deletes"}},
        {"job": mirror, "data": {"tag": "command", "command": TRIPWIRE, "failTimes": 1}, **context},
        twice,
        twice,
        {**order, "tag": "snake", "order_id": "7", "placed-at": "2030-01-02T03:04:05.000006+02:00"},
        {**order, "tag": "exact", "order_id": 1, "orderId": 2, "status": "paid"},
        {**order, "tag": "class tries", "orderId": 3, "fail_times": 3},
        {"tag": "fallback", "job": "plumber", "kind": "nobody.knows"},
        gzip.compress(json.dumps({"tag": "gzip"}).encode()),
        b"\xef\xbb\xbf" + json.dumps({"tag": "bom"}).encode(),
        b"007",
        BINARY,
        *BODIES.values(),
    )
    inbox.dispatch("Job::alias('orders.import', ['order_id' => PHP_INT_MAX, 'tag' => 'alias'])")
    inbox.work_until(lambda: len(inbox.failures()) == len(REJECTED) + 5)
    inbox.first_failures, inbox.listing = inbox.failures(), inbox.app.run("queue:failed")
    inbox.app.run("queue:retry", "all")
    inbox.drain()
    return inbox


def test_a_bare_job_keeps_its_data_through_a_retry_and_queue_retry(worked, plain):
    assert worked.attempts("bare") == [("threw", 1), ("threw", 2), ("ran", 1)]
    for run in worked.runs("bare"):
        assert json.dumps(plain(run["data"])) == json.dumps(
            {"tag": "bare", "failTimes": 2, **EXACT}
        )
    assert len({run["uuid"] for run in worked.runs("bare")}) == 1
    assert len({seen["body"] for seen in worked.app.records(event="saw", tag="bare")}) == 1
    assert len(worked.app.records(event="failed", tag="bare")) == 1


def test_a_handler_is_acknowledged_once_whether_or_not_it_deletes(worked):
    assert worked.attempts("deletes") == worked.attempts("fallback") == [("ran", 1)]
    assert worked.size() == 0
    assert "already settled" not in worked.logs()


def test_a_routed_class_gets_its_arguments(worked, plain):
    def arguments(tag):
        (run,) = worked.runs(tag)
        order_id, (_, status), placed_at = plain(run["data"])
        return order_id, status["name"], placed_at

    placed_at = ("Carbon\\CarbonImmutable", "2030-01-02T03:04:05.000006+02:00")
    assert arguments("snake") == (7, "Open", placed_at)
    assert arguments("exact") == (2, "Paid", None)
    assert arguments("alias") == (2**63 - 1, "Open", None)


def test_a_routed_class_has_its_own_tries_backoff_middleware_and_failed(worked):
    assert worked.attempts("class tries") == [("threw", 1), ("threw", 2), ("threw", 3), ("ran", 1)]
    times = [r["at"] for r in worked.app.records(event="middleware", tag="class tries")]
    assert times[2] - times[1] >= 1
    (failure,) = worked.app.records(event="failed", tag="class tries")
    assert failure["message"] == "failed on purpose"


def test_the_worker_fires_its_events(worked):
    job = worked.runs("bare")[0]["uuid"]
    events = [r["event"][3:] for r in worked.app.records(uuid=job) if r["event"].startswith("Job")]
    assert events == [
        *("Processing", "ExceptionOccurred"),
        *("Processing", "Failed", "ExceptionOccurred"),
        *("Processing", "Processed"),
    ]


def test_any_other_body_reaches_the_fallback(worked):
    for tag in ("gzip", "bom", b"007".hex(), BINARY.hex()):
        assert worked.attempts(tag) == [("ran", 1)]


@pytest.mark.parametrize("case", REJECTED)
def test_what_cannot_run_fails_once_with_its_bytes_and_the_reason(worked, case):
    (first,) = [row for row in worked.first_failures if original(row) == BODIES[case]]
    (retried,) = [row for row in worked.failures() if original(row) == BODIES[case]]
    assert REJECTED[case][1] in first["exception"]
    assert retried["uuid"] == first["uuid"] == str(uuid.UUID(first["uuid"])) != REPEATED_UUID
    assert first["uuid"] in worked.listing
    assert len(worked.app.records(event="JobProcessing", uuid=first["uuid"])) == 2


def test_a_repeated_uuid_loses_no_failure(worked):
    assert len([row for row in worked.first_failures if "twice" in row["payload"]]) == 2


def test_nothing_that_a_producer_sent_is_unserialized(worked, plain):
    assert worked.attempts("command") == [("threw", 1), ("ran", 1)]
    assert plain(worked.runs("command")[1]["data"])["command"] == TRIPWIRE
    assert worked.app.records(event="unserialized") == []


def test_php_has_no_complaints(worked):
    assert "Deprecated" not in worked.logs()
    assert "ErrorException" not in worked.logs()
