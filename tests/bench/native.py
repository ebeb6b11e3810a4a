"""Times the C library beside hiredis and Jansson, and the command beside Celery's own.

The argument is the folder of the release build.
"""

import json
import os
import random
import sys
import tempfile
import uuid
from pathlib import Path
from urllib.parse import urlsplit

from redis import Redis
from rounds import begin, medians, row, timed

from lab import ROOT
from lab.components import install
from lab.process import capture

BUILT = Path(sys.argv[1]).resolve()
URL = os.environ["LAB_REDIS_URL"]
QUEUE = f"bench-{uuid.uuid4()}"
BY_HAND = f"{urlsplit(URL).port} {QUEUE}"
CELERY = {"broker": URL, "defaultQueue": QUEUE}
WHERE = ["--broker", URL, "--queue", QUEUE]
LARAVEL = {"transport": "redis", "prefix": "app-"}
SIZES = {"300 B": 300, "256 KiB": 256 << 10}
redis = Redis.from_url(URL)
scratch = tempfile.TemporaryDirectory()
program = Path(scratch.name) / "calls"


def as_json(value):
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def saved(value):
    path = Path(scratch.name) / uuid.uuid4().hex
    path.write_text(as_json(value))
    return path


def payload(size):
    """The shape that the other benchmarks call nested."""
    draw = random.Random(size).randrange
    items = [
        {
            **{"sku": f"SKU-{draw(100_000)}", "quantity": draw(10)},
            "price": {"amount": draw(10_000) / 100, "currency": "EUR"},
            **{"gift": draw(2) == 1, "tags": ["sale", "new"], "note": None},
        }
        for _ in range(size // 122)
    ]
    return {"id": 1_234_567, "tenant": "acme", "items": items}


def task(size):
    return {"task": "tasks.bench", "kwargs": payload(size)}


def has_stored(count):
    """A round counts only if Redis then holds every message."""
    jobs = f"app-queues:{QUEUE}"
    stored = redis.llen(QUEUE) + redis.llen(jobs)
    redis.delete(QUEUE, jobs, f"{jobs}:notify")
    return stored == count


def call(name, count, content, options, stores=0):
    """A round of calls.c. Each call `stores` that many messages; a consumer's stores -1."""
    path = saved(content)

    def run():
        if stores < 0:
            redis.rpush(QUEUE, *[path.read_bytes()] * (count + 1))
        time = float(capture([program, name, str(count), path, as_json(options)]))
        assert has_stored(max(stores, 0) * (count + 1))
        return time

    return run


def beside(work, name, count, ours, theirs, stores, peer="hiredis"):
    rivals = call(name, count, *ours, stores), call(f"{name}_by_hand", count, *theirs, stores)
    row(work, *medians(*rivals), peer)


def library(label, size, message):
    few, many = (2000, 20_000) if size < 1000 else (30, 30)
    tasks = (task(size), CELERY), (payload(size), BY_HAND)
    beside(f"`send`, {label}", "send_each", few, *tasks, 1)
    beside(f"`send_pipelined`, {label}", "send_pipelined", many, *tasks, 1)
    body = "x" * size
    plain = ({"queue": QUEUE, "body": body}, {"broker": URL}), (body, BY_HAND)
    beside(f"`publish_pipelined`, {label}", "publish_pipelined", many, *plain, 1)
    consumers = (body, {"broker": URL, "queue": QUEUE}), (body, BY_HAND)
    beside(f"`receive` and `ack`, {label}", "consume", few, *consumers, -1)
    beside(f"Decode a task, {label}", "decode", few, (message, {}), (message, ""), 0, "Jansson")
    row(f"Validate a task, {label}", *medians(call("validate", few, message, {})))
    job = {"class": "App\\Jobs\\Ship", "properties": payload(size)}
    row(f"Encode a job class, {label}", *medians(call("encode_job", few, job, LARAVEL)))
    secret = {**job, "options": {"encrypted": True}}, {**LARAVEL, "appKey": "k" * 32}
    row(f"Encode an encrypted job, {label}", *medians(call("encode_job", few, *secret)))


def command(arguments, check):
    return lambda: timed([BUILT / "crossqueue", *arguments], check)


def sending(arguments, count):
    return command([*arguments, *WHERE], lambda _: has_stored(count))


def message_of(size):
    """A task as Redis holds it."""
    capture([BUILT / "crossqueue", "celery", "send", "--file", saved(task(size)), *WHERE])
    return redis.lpop(QUEUE).decode()


def commands():
    theirs = [sys.executable, "-m", "celery", "-b", URL, "call", "tasks.bench", "--queue", QUEUE]
    rivals = (
        sending(["celery", "send", "tasks.bench"], 1),
        lambda: timed(theirs, lambda _: has_stored(1)),
    )
    row("`celery send`", *medians(*rivals), "`celery call`")
    job = {"class": "App\\Jobs\\Ship", "properties": payload(300)}
    kinds = {"celery": (task(300), []), "laravel": (job, ["--prefix", "app-"])}
    for kind, (line, settings) in kinds.items():
        for count in (1000, 50_000):
            file = saved(f"{as_json(line)}\n" * count)
            (time,) = medians(sending([kind, "send", "--file", file, *settings], count))
            row(f"`{kind} send --file`, each of {count:,} lines", time / count)
    for label, size in {**SIZES, "4 MiB": 4 << 20}.items():
        check = command(["check", saved(message_of(size))], lambda output: "tasks.bench" in output)
        row(f"`check`, {label}", *medians(check))


install("c-peers")
libraries = [BUILT / "libcrossqueue_c.a", "-lhiredis", "-ljansson", "-lcrypto", "-lm"]
capture(["cc", "-O2", "-I", ROOT / "include", "calls.c", *libraries, "-o", program])
begin("Calls from C, on Redis")
for label, size in SIZES.items():
    library(label, size, message_of(size))
group = call("send_each", 1, {"group": [task(300)] * 10_000}, CELERY, 10_000)
loose = call("send_pipelined_by_hand", 10_000, payload(300), BY_HAND, 1)
row("A group of 10,000 tasks", *medians(group, lambda: loose() * 10_000), "hiredis")
begin("The command, on Redis")
commands()
