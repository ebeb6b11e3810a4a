"""Celery's own client: `python_client.py COMMAND QUEUE` prints a JSON line for each it reads."""

import json
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

from celery import chain, chord, group
from celery.result import GroupResult
from testapp import app

PATIENCE = 120
TYPED = {
    "instant": datetime(2030, 1, 2, 3, 4, 5, 678, tzinfo=UTC),
    "naive": datetime(2030, 1, 2),
    "date": date(2030, 1, 2),
    "time": time(3, 4, 5),
    "decimal": Decimal("1.10"),
    "uuid": UUID(int=255),
    "ascii": b"hi",
    "binary": b"\xff\x00",
    "huge": 2**70,
    "infinite": float("inf"),
}


def build(work):
    if "chain" in work:
        return chain(*map(build, work["chain"]))
    if "group" in work:
        return group([build(member) for member in work["group"]])
    if "chord" in work:
        return chord([build(member) for member in work["chord"]], build(work["body"]))
    immutable = work.get("options", {}).get("immutable", False)
    return app.signature(
        work["task"], work.get("args"), work.get("kwargs"), immutable=immutable, queue=queue
    )


def run(works):
    results = [build(work).apply_async() for work in works]
    return [result.get(timeout=PATIENCE) for result in results]


def restore(group_ids):
    return [GroupResult.restore(group_id, app=app).get(timeout=PATIENCE) for group_id in group_ids]


def save(works):
    return [build(work).apply_async().save().id for work in works]


def send(calls):
    ids = []
    for call in calls:
        app.conf.task_protocol = call["protocol"]
        app.amqp.__dict__.pop("create_task_message", None)
        options = {**call["options"], "eta": datetime.fromisoformat(call["options"]["eta"])}
        sent = app.send_task("tasks.describe", call["args"], TYPED, queue=queue, **options)
        ids.append(sent.id)
    return ids


command, queue = sys.argv[1:]
for answer in globals()[command]([json.loads(line) for line in sys.stdin.buffer]):
    print(json.dumps(answer))
