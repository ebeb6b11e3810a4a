"""The Python, Java and PHP examples, against the example worker under the `celery` command."""

import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from lab import ROOT, brokers
from lab.process import capture, spawn

EXAMPLES = ROOT / "examples"
PRINTED = """\
jobs.prices:with_tax: Adds tax to a price.
run: 1200
run 1: 60
run 2: 60
series: ACTIVE
series: CANCELLED
"""


@pytest.fixture(scope="module")
def env(installed, tmp_path_factory):
    """The examples use the default queue and a fixed series name, so they get their own Redis."""
    site = tmp_path_factory.mktemp("example") / "site"
    shutil.copytree(EXAMPLES / "dynamic-tasks/site", site)
    with closing(brokers.create("redis", durable=False)) as redis:
        redis.start()
        env = {"CELERY_BROKER_URL": redis.url, "CELERY_RESULT_BACKEND": redis.url}
        command = [Path(sys.executable).with_name("celery"), "--app", "worker", "worker"]
        worker = spawn(command, site / "log", {**env, "PYTHONPATH": str(installed)})
        yield env
        worker.kill()
        worker.wait()
        print((site / "log").read_text())


def test_python(env):
    assert capture([sys.executable, EXAMPLES / "dynamic-tasks/client.py"], env) == PRINTED


def test_java(env, java_classes):
    command = ["java", "--class-path", java_classes, EXAMPLES / "java/DynamicTasks.java"]

    assert capture(command, env) == PRINTED


def test_php(env, run_php):
    assert run_php("8.2", EXAMPLES / "php/dynamic-tasks.php", env=env) == PRINTED
