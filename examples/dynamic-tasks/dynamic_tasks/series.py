"""The tasks that repeat a call.

A series is one record in the Redis backend and one message, the hop, that sends its own successor.
The record says which hop it expects, so a copy of a hop ends where it arrives.
"""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict

from celery import Task, shared_task
from celery.backends.redis import RedisBackend
from celery.exceptions import Ignore, ImproperlyConfigured

from dynamic_tasks.calls import Call, checked_call, invoke, resolve

# Shorter than the time for which any broker lets a worker hold a message: 60 s on Service Bus.
HOP_SECONDS = 30
LOCK_SECONDS = 30
# How long the id of a handled message is remembered.
REMEMBERED = timedelta(days=1)
# For a task that is safe to run twice: it comes back if its worker dies.
REDELIVERED = {"bind": True, "acks_late": True, "reject_on_worker_lost": True}


class Series(TypedDict):
    """What callers read under the result id `series:NAME`."""

    name: str
    call: Call
    every: float
    active: bool
    next_at: datetime
    runs: int
    run_prefix: str
    route: dict[str, str]
    hop: int


class Record:
    """A series in the result backend, where any client can read it without a worker."""

    def __init__(self, task: Task, name: object) -> None:
        if not isinstance(task.backend, RedisBackend):
            raise ImproperlyConfigured(
                "a series needs the Redis result backend: set result_backend"
            )
        if not isinstance(name, str) or not name:
            raise ValueError("name must be text that names the series")
        self._backend = task.backend
        self._id = f"series:{name}"
        key = self._backend.get_key_for_task
        self._key, self._seen = key(self._id), key(f"series-seen:{task.request.id}")
        self._lock = self._backend.client.lock(key(f"series-lock:{name}"), LOCK_SECONDS, sleep=0.01)

    @contextmanager
    def locked(self) -> Iterator[Series | None]:
        """Reads the series, and keeps other workers from it."""
        with self._lock:
            yield self._backend.get_task_meta(self._id, cache=False)["result"]

    def write(self, series: Series) -> None:
        """Stores the series. Only a cancelled one expires."""
        # Raises if the lock ran out, when this write could undo a cancel.
        self._lock.reacquire()
        self._backend.store_result(self._id, series, "ACTIVE" if series["active"] else "CANCELLED")
        if series["active"]:
            self._backend.client.persist(self._key)

    def is_redelivery(self) -> bool:
        """Whether the task's message was handled before."""
        return bool(self._backend.client.exists(self._seen))

    def remember_delivery(self) -> None:
        """Makes `is_redelivery` true for later copies of the task's message."""
        self._backend.client.set(self._seen, 1, ex=REMEMBERED)


@shared_task(name="dynamic.repeat", **REDELIVERED)
def repeat(
    task: Task,
    name: str,
    function: str,
    every: float,
    args: list[Any] | None = None,
    kwargs: dict[str, Any] | None = None,
    start: datetime | str | None = None,
) -> Series | None:
    """Runs a function at `start` (or now), and then every so many seconds. Returns the series."""
    record = Record(task, name)
    call, every, first = checked_call(function, args, kwargs), _interval(every), _instant(start)
    resolve(call)
    with record.locked() as series:
        if record.is_redelivery():
            return series
        if series is None or not series["active"]:
            series = Series(
                name=name,
                call=call,
                every=every,
                active=True,
                next_at=first,
                runs=0,
                run_prefix=f"{name}:{uuid.uuid4().hex[:12]}:",
                route=_route(task),
                hop=0,
            )
            record.write(series)
        elif (series["call"], series["every"]) != (call, every):
            raise ValueError(f"the series {name!r} has another call or interval; cancel it first")
        # Sent for an active series too, which mends one whose hop the broker has lost.
        _send_hop(task, series)
        record.remember_delivery()
        return series


@shared_task(name="dynamic.cancel", **REDELIVERED)
def cancel(task: Task, name: str) -> Series:
    """Ends a series, and returns it. A run that has begun goes on to its end."""
    record = Record(task, name)
    with record.locked() as series:
        if series is None:
            raise LookupError(f"there is no series {name!r}")
        if not record.is_redelivery():
            series["active"] = False
            record.write(series)
            record.remember_delivery()
        return series


@shared_task(
    name="dynamic.hop",
    ignore_result=True,
    autoretry_for=(Exception,),
    max_retries=None,
    retry_backoff=True,
    retry_backoff_max=HOP_SECONDS,
    **REDELIVERED,
)
def hop(task: Task, name: str, run_prefix: str, number: int) -> None:
    """Sends the run that is due, if any, and the next hop."""
    record = Record(task, name)
    with record.locked() as found:
        series = _if_active(found, run_prefix)
        if series is None or number < series["hop"]:
            return
        late = datetime.now(UTC) - series["next_at"]
        if late >= timedelta(0):
            series["runs"] += 1
            run_id = f"{run_prefix}{series['runs']}"
            occurrence.apply_async((name, run_prefix), task_id=run_id, **series["route"])
            # Whole intervals keep the series on its grid, and pass over the times it missed.
            every = timedelta(seconds=series["every"])
            series["next_at"] += (late // every + 1) * every
        series["hop"] = number + 1
        _send_hop(task, series)
        # Written last: a crash before this line sends copies, where the reverse would lose the hop.
        record.write(series)


@shared_task(name="dynamic.occurrence", bind=True, ignore_result=False)
def occurrence(task: Task, name: str, run_prefix: str) -> Any:
    """One run of a series. Its own task, so that its failure or length cannot hold up the next."""
    record = Record(task, name)
    with record.locked() as found:
        if record.is_redelivery():
            raise Ignore
        record.remember_delivery()
    series = _if_active(found, run_prefix)
    if series is None:
        task.backend.mark_as_revoked(task.request.id, "the series was cancelled")
        raise Ignore
    return invoke(series["call"])


def _if_active(series: Series | None, run_prefix: str) -> Series | None:
    """The prefix tells a series from an earlier one of the same name."""
    return series if series and series["active"] and series["run_prefix"] == run_prefix else None


def _send_hop(task: Task, series: Series) -> None:
    longest = timedelta(seconds=task.app.conf.get("dynamic_hop_seconds", HOP_SECONDS))
    eta = min(series["next_at"], datetime.now(UTC) + longest)
    arguments = (series["name"], series["run_prefix"], series["hop"])
    hop.apply_async(arguments, eta=eta, **series["route"])


def _route(task: Task) -> dict[str, str]:
    """The way that the task came, which leads to workers that have its packages."""
    delivery = task.request.delivery_info
    if delivery.get("exchange"):
        return {"exchange": delivery["exchange"], "routing_key": delivery["routing_key"]}
    return {"queue": delivery["routing_key"]}


def _interval(every: object) -> float:
    if isinstance(every, bool) or not isinstance(every, int | float):
        raise TypeError("every must be a number of seconds")
    if not 0.001 <= every <= 1e9:
        raise ValueError("every must be from 0.001 to 1000000000 seconds")
    return every


def _instant(start: object) -> datetime:
    if start is None:
        return datetime.now(UTC)
    instant = datetime.fromisoformat(start) if isinstance(start, str) else start
    if not isinstance(instant, datetime) or instant.tzinfo is None:
        raise ValueError("start must be a time with an offset, such as 2030-01-01T03:00:00+01:00")
    return instant.astimezone(UTC)
