"""`dynamic.repeat` and `dynamic.cancel`."""

import signal
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from celery.exceptions import ImproperlyConfigured, TaskRevokedError

from lab.process import wait_until

JOBS = """
    import os, time

    def note(file, fail_on=None, die_on=None, pause=0):
        with open(file, "ab", buffering=0) as notes:
            notes.write(b"%19.6f\\n" % time.time())
            count = notes.tell() // 20
        if count == fail_on:
            raise ValueError("a bad run")
        if count == die_on:
            os._exit(1)
        time.sleep(pause)
        return count
"""


class Series:
    """A series of `note`, whose file shows every call that really happened."""

    def __init__(self, site, name):
        self.site, self.name, self.file = site, name, site.folder / f"{name}.txt"
        self.file.touch()
        site.write("jobs/notes.py", JOBS)

    def send(self, every=0.2, kwargs=None, **more):
        settings = {"every": every, "args": [str(self.file)], "kwargs": kwargs, **more}
        return self.site.send("dynamic.repeat", self.name, "jobs.notes.note", **settings)

    def start(self, **settings):
        self.started = self.send(**settings).get(timeout=120)
        return self.started

    def cancel(self, **options):
        return self.site.call("dynamic.cancel", self.name, options=options)

    def query(self):
        return self.site.client.AsyncResult(f"series:{self.name}")

    def run(self, number):
        return self.site.client.AsyncResult(f"{self.started['run_prefix']}{number}")

    def calls(self):
        return [float(line) for line in self.file.read_text().split()]

    def finish(self):
        """Cancels, and counts the runs that took place."""
        runs = [self.run(number + 1) for number in range(self.cancel()["runs"])]
        wait_until(lambda: all(run.ready() for run in runs), "the last runs")
        return sum(run.state != "REVOKED" for run in runs)


@pytest.fixture
def series(site, name):
    series = Series(site, name)
    yield series
    with suppress(LookupError):
        series.cancel()


def let_pass(site, seconds):
    """Returns once the worker has run what was due within that time."""
    site.call("dynamic.list", options={"countdown": seconds})


def test_runs_stay_on_their_grid_however_long_they_take(series):
    first, every = datetime.now(UTC) + timedelta(seconds=0.3), timedelta(seconds=0.25)
    series.start(every=0.25, start=first.isoformat(), kwargs={"pause": 0.15})

    for number in range(1, 5):
        assert series.run(number).get(timeout=120) >= 1

    query = series.query()
    assert query.state == "ACTIVE"
    assert (query.info["next_at"] - first) % every == timedelta(0)
    for number, called in enumerate(sorted(series.calls())):
        assert called >= (first + number * every).timestamp()
    assert series.finish() == len(series.calls())


def test_it_goes_on_after_a_run_fails_or_kills_its_process(series):
    series.start(every=0.3, kwargs={"fail_on": 1, "die_on": 2})

    wait_until(lambda: len(series.calls()) >= 4, "four runs")

    runs = [series.run(number + 1) for number in range(series.finish())]
    failures = sorted(type(run.result).__name__ for run in runs if run.failed())
    assert failures == ["ValueError", "WorkerLostError"]
    assert any(run.successful() and run.result >= 3 for run in runs)


def test_simultaneous_starts_and_redeliveries_make_one_series(site, series):
    began = time.time()
    starts = [series.send(every=0.3) for _ in range(4)]
    starts.append(series.send(every=0.3, options={"task_id": starts[0].id}))
    prefixes = {start.get(timeout=120)["run_prefix"] for start in starts[1:]}
    series.started = starts[1].get()
    assert len(prefixes) == 1

    series.run(1).get(timeout=120)
    prefix, expected = prefixes.pop(), series.query().info["hop"]
    for number in (0, expected, expected):
        site.send("dynamic.hop", series.name, prefix, number)
    site.send("dynamic.occurrence", series.name, prefix, options={"task_id": f"{prefix}1"})
    series.run(4).get(timeout=120)

    assert series.finish() == len(series.calls()) <= (time.time() - began) / 0.3 + 1


def test_a_long_wait_is_one_line_of_short_hops(series):
    began, tomorrow = time.time(), datetime.now(UTC) + timedelta(days=1)
    for _ in range(3):
        series.start(every=86400, start=tomorrow)

    wait_until(lambda: series.query().info["hop"] >= 3, "three hops")

    info = series.query().info
    assert info["hop"] <= (time.time() - began) / 0.5
    assert (info["next_at"], info["runs"], series.calls()) == (tomorrow, 0, [])
    backend = series.site.client.backend
    assert backend.client.ttl(backend.get_key_for_task(f"series:{series.name}")) == -1


def test_a_name_in_use_is_refused_for_another_call_until_it_is_cancelled(series):
    first = series.start(every=100)
    assert series.run(1).get(timeout=120) == 1

    with pytest.raises(ValueError, match="cancel it first"):
        series.start(every=200)

    series.cancel()
    assert series.start(every=200)["run_prefix"] != first["run_prefix"]
    assert series.run(1).get(timeout=120) == 2


def test_a_late_redelivery_undoes_neither_a_cancel_nor_a_new_start(site, series, name):
    series.start(every=100, options={"task_id": f"{name}-start"})
    series.cancel(task_id=f"{name}-cancel")

    for old in (f"{name}-start", f"{name}-cancel"):
        site.client.AsyncResult(old).forget()
    assert series.start(every=100, options={"task_id": f"{name}-start"})["active"] is False
    series.start(every=100)
    assert series.cancel(task_id=f"{name}-cancel")["active"] is True


def test_starting_again_mends_a_series_whose_hop_was_lost(site, series):
    record = series.start(every=100, start=datetime.now(UTC) + timedelta(days=1))
    series.cancel()
    # An overdue series for which no message exists.
    record.update(run_prefix=f"{series.name}:lost:", next_at=datetime.now(UTC))
    site.client.backend.store_result(f"series:{series.name}", record, "ACTIVE")

    assert series.start(every=100)["run_prefix"] == record["run_prefix"]
    assert series.run(1).get(timeout=120) == 1


def test_a_run_that_was_queued_before_the_cancel_is_revoked(site, series):
    prefix = series.start(start=datetime.now(UTC) + timedelta(days=1))["run_prefix"]
    series.cancel()

    with pytest.raises(TaskRevokedError):
        site.call("dynamic.occurrence", series.name, prefix, options={"task_id": f"{prefix}1"})
    assert series.calls() == []


def test_restarts_keep_a_series_running_and_a_cancelled_one_ended(new_site, name):
    site = new_site()
    kept, ended = Series(site, f"{name}a"), Series(site, f"{name}b")
    site.start()
    first = kept.start(every=0.2)["next_at"]
    ended.start(every=1.5)
    ended.run(1).get(timeout=120)
    runs = ended.finish()

    # RabbitMQ redelivers what a killed worker held at once; Redis only after an hour.
    site.stop(signal.SIGKILL if site.broker.startswith("amqp") else signal.SIGTERM)
    before, stopped = kept.query().info, time.time()
    time.sleep(0.6)  # The outage, three intervals long.
    restarted = time.time()
    site.start()

    kept.run(before["runs"] + 2).get(timeout=120)
    let_pass(site, max(0, stopped + 1.5 - time.time()))
    after = kept.query().info
    assert after["runs"] - before["runs"] <= (time.time() - restarted) / 0.2 + 2, "no catching up"
    assert (after["next_at"] - first) % timedelta(seconds=0.2) == timedelta(0)
    assert (ended.query().state, len(ended.calls())) == ("CANCELLED", runs)
    site.stop(signal.SIGKILL)


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"every": 0}, ValueError, "every must be from"),
        ({"every": float("nan")}, ValueError, "every must be from"),
        ({"every": "5"}, TypeError, "number of seconds"),
        ({"start": "2030-01-01T03:00"}, ValueError, "with an offset"),
        ({"function": "os.getcwd"}, PermissionError, "dynamic_packages"),
        ({"name": ""}, ValueError, "names the series"),
    ],
)
def test_a_bad_series_is_refused_at_its_start(site, series, settings, error, message):
    good = {"name": series.name, "function": "jobs.notes.note", "every": 1}

    with pytest.raises(error, match=message):
        site.call("dynamic.repeat", **{**good, **settings})
    assert series.query().state == "PENDING"


def test_cancelling_an_unknown_series_fails(series):
    with pytest.raises(LookupError, match="no series"):
        series.cancel()


def test_missing_settings_are_named(new_site, tmp_path):
    site = new_site(backend=f"file://{tmp_path}", dynamic_packages=[])
    site.start("--concurrency=1")

    with pytest.raises(ImproperlyConfigured, match="needs the Redis result backend"):
        site.call("dynamic.repeat", "nightly", "jobs.notes.note", 1)
    with pytest.raises(ImproperlyConfigured, match="set dynamic_packages"):
        site.call("dynamic.list")
    site.stop(signal.SIGKILL)
