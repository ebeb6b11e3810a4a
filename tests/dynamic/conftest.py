"""Real prefork workers that have the module as pip installs it."""

import json
import signal
import sys
import textwrap
import uuid

import pytest
from celery import Celery

from lab import LAB, ROOT
from lab.process import capture, spawn, wait_until


class Site:
    """A folder with a `jobs` package, and a worker that runs in it."""

    def __init__(self, folder, installed, version, broker, backend, **config):
        self.folder, self.broker, self.backend = folder, broker, backend
        self.queue = f"t{uuid.uuid4().hex[:12]}"
        self.client = Celery(broker=broker, backend=backend, set_as_current=False)
        config = {"imports": ["dynamic_tasks"], "dynamic_packages": ["jobs"], **config}
        self._command = [LAB, "celery", version, "--broker", broker, "--backend", backend]
        self._command += ["--queues", self.queue, "--config", json.dumps(config)]
        # As under the `celery` command, the working folder is not on the path.
        self._env = {"PYTHONPATH": str(installed), "PYTHONSAFEPATH": "1"}
        self._env["PYTHONDONTWRITEBYTECODE"] = ""
        self.log = folder / "worker.log"
        self.write("jobs/__init__.py", "")

    def start(self, *options):
        self.log.write_text("")
        command = [*self._command, *(f"--option={option}" for option in options)]
        self.worker = spawn(command, self.log, self._env)
        wait_until(lambda: "ready\n" in self.log.read_text() or self.worker.poll(), "Celery")
        assert self.worker.poll() is None, self.log.read_text()

    def stop(self, how=signal.SIGTERM):
        self.worker.send_signal(how)
        self.worker.wait()

    def close(self):
        self.stop(signal.SIGKILL)
        self.client.close()
        print(self.log.read_text()[-4000:])

    def write(self, path, source):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(source))
        return file

    def send(self, task, *args, options=None, **kwargs):
        return self.client.send_task(task, args, kwargs, queue=self.queue, **(options or {}))

    def call(self, task, *args, **kwargs):
        return self.send(task, *args, **kwargs).get(timeout=120)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", folder, "."]
    capture(pip, cwd=ROOT / "examples/dynamic-tasks")
    return folder


@pytest.fixture(scope="session", params=[("5.7", "redis"), ("5.3", "rabbitmq4")], ids="-".join)
def new_site(request, installed, tmp_path_factory, url_of, session_cleanup):
    """`new_site(backend=, **config)`: a site whose worker is not started yet."""
    version, broker = request.param

    def create(backend=None, **config):
        folder, backend = tmp_path_factory.mktemp("site"), backend or url_of("redis")
        site = Site(folder, installed, version, url_of(broker), backend, **config)
        session_cleanup.callback(site.close)
        return site

    return create


@pytest.fixture(scope="session")
def site(new_site):
    site = new_site(dynamic_packages=["jobs", "single", "shop.jobs"], dynamic_hop_seconds=0.5)
    site.write("shop/__init__.py", "def beside(): return 'not listed'")
    site.start()
    yield site
    site.stop(signal.SIGKILL)
