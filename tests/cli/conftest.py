"""Runs the installed command, with no broker in its environment but the one that a test gives."""

import json
import os
import socket
import subprocess

import pytest


@pytest.fixture(scope="session")
def environment(installed):
    ours = ("CELERY_BROKER_URL", "CELERY_RESULT_BACKEND", "APP_KEY")
    others = {name: value for name, value in os.environ.items() if name not in ours}
    return {**others, "PATH": f"{installed}/bin:{os.environ['PATH']}"}


@pytest.fixture(scope="session")
def crossqueue(environment):
    """`crossqueue(*arguments, status=, stdin=, env=)`: has `.out`, `.err` and `.values`."""

    def run(*arguments, status=0, stdin=b"", env=None):
        done = subprocess.run(
            ["crossqueue", *map(str, arguments)],
            env={**environment, **(env or {})},
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            capture_output=True,
            timeout=180,
            check=False,
        )
        done.out, done.err = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, done.out + done.err
        if "--json" in arguments:
            done.values = [json.loads(line) for line in done.stdout.splitlines()]
        return done

    return run


@pytest.fixture
def own_redis(private_broker):
    """A server whose every key is the test's."""
    return private_broker("redis").url


@pytest.fixture
def closed_port():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        yield not_listening.getsockname()[1]
