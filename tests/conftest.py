"""Fixtures over the lab. Each starts on first use, and stops what it started."""

import itertools
import json
import os
import shutil
import uuid
from contextlib import ExitStack, contextmanager
from functools import cache
from types import SimpleNamespace

import pytest
from celery import Celery

from lab import LAB, ROOT, brokers, laravel, php
from lab.process import capture, spawn, wait_until


def unique_name():
    return f"t{uuid.uuid4().hex[:12]}"


@contextmanager
def running(command, log, env=None):
    process = spawn(command, log, env)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        print(f"--- {log}\n{log.read_text(errors='replace')[-4000:]}")


@contextmanager
def running_celery(folder, version, broker, backend, queue=None, config=None, options=()):
    queue, config, log = queue or unique_name(), config or {}, folder / f"{unique_name()}.log"
    command = [LAB, "celery", version, "--broker", broker, "--backend", backend, "--queues", queue]
    command += ["--config", json.dumps(config), *(f"--option={option}" for option in options)]
    with running(command, log) as process:
        wait_until(lambda: b"ready\n" in log.read_bytes() or process.poll() is not None, "Celery")
        assert process.poll() is None, "the worker exited"
        with Celery(broker=broker, backend=backend or None, set_as_current=False) as client:
            client.conf.update(config, task_default_queue=queue.split(",")[0])
            yield SimpleNamespace(
                queue=queue, broker=broker, backend=backend, client=client, process=process, log=log
            )


@pytest.fixture(scope="session")
def session_cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def name():
    """A queue name or key prefix that no other test uses."""
    return unique_name()


@pytest.fixture(scope="session")
def url_of(session_cleanup):
    """`url_of("rabbitmq4")`: a shared broker's URL. Its LAB_* variables are then set too."""

    def url(kind):
        os.environ.update(session_cleanup.enter_context(brokers.shared([kind])))
        return os.environ[f"LAB_{kind.upper()}_URL"]

    return cache(url)


@pytest.fixture(scope="session")
def redis_url(url_of):
    return url_of("redis")


@pytest.fixture(scope="session", params=["rabbitmq3", "rabbitmq4"])
def rabbitmq_url(request, url_of):
    return url_of(request.param)


@pytest.fixture(scope="session", params=brokers.KINDS)
def broker_url(request, url_of):
    return url_of(request.param)


@pytest.fixture
def private_broker(cleanup):
    """`private_broker(kind, *config_lines)`: a started `lab.brokers.Broker` to disturb."""

    def start(kind, *config):
        broker = brokers.create(kind, config)
        cleanup.callback(broker.close)
        broker.start()
        return broker

    return start


@pytest.fixture
def background(cleanup, tmp_path):
    """`background(command, env)`: a process with a `.log`, killed when the test ends."""

    def start(command, env=None):
        log = tmp_path / f"{unique_name()}.log"
        process = cleanup.enter_context(running(command, log, env))
        process.log = log
        return process

    return start


@pytest.fixture
def celery_worker(cleanup, tmp_path, redis_url):
    """`celery_worker(version, broker, backend=, queue=, config=, options=)`: a test's own worker.

    It has `.queue`, `.broker`, `.backend`, `.process`, `.log`, and Python's own `.client`.
    """

    def start(version, broker, backend=redis_url, **settings):
        return cleanup.enter_context(running_celery(tmp_path, version, broker, backend, **settings))

    return start


@pytest.fixture(scope="session")
def shared_celery(session_cleanup, tmp_path_factory, redis_url):
    """`shared_celery(version, broker, backend=)`: like `celery_worker`, kept for the whole run."""

    def start(version, broker, backend=redis_url):
        folder = tmp_path_factory.mktemp("celery")
        return session_cleanup.enter_context(running_celery(folder, version, broker, backend))

    return cache(start)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """The prefix where `make install` has put a debug build of the C library and the command."""
    folder = tmp_path_factory.mktemp("install")
    places = [f"DIST={folder}/dist", f"DESTDIR={folder}/root", "PREFIX=/opt/crossqueue"]
    capture(["make", "install", "PROFILE=dev", *places], cwd=ROOT)
    yield folder / "root/opt/crossqueue"
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def java_classes():
    """Our Java classes and native library, as a class path, built once for the whole run."""
    module = ROOT / "bindings-java/crossqueue"
    capture(["mvn", "--batch-mode", "--quiet", "compile"], cwd=module)
    return module / "target/classes"


@pytest.fixture(scope="session")
def extension():
    """`extension("8.2")`: the path of our PHP extension, built once for the whole run."""

    def build(version):
        return os.environ.setdefault(php.extension_variable(version), str(php.extension(version)))

    return build


@pytest.fixture(scope="session")
def run_php(extension):
    """`run_php("8.2", *arguments, env=)`: what PHP prints, with our extension loaded."""

    def run(version, *arguments, env=None):
        extension(version)
        return capture([*php.command(version, crossqueue=True), *arguments], env)

    return run


@pytest.fixture
def laravel_app(tmp_path, redis_url, name, extension):
    """`laravel_app("13", config=, crossqueue=, ...)`: a `lab.laravel.App` with its own prefix."""
    numbers = itertools.count()

    def create(version, **options):
        if options.get("crossqueue"):
            extension(laravel.PHP_VERSIONS[version])
        defaults = {"state": tmp_path / f"app{next(numbers)}", "redis": redis_url}
        return laravel.App(version, **{**defaults, "prefix": f"{name}-", **options})

    return create


@pytest.fixture
def queue_work(background):
    """`queue_work(app, *arguments)`: a stock worker in the background."""

    def start(app, *arguments):
        command = [*app.artisan(), "queue:work", "--sleep=0.1", *arguments]
        return background(command, app.environment())

    return start
