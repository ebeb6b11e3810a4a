"""Stock Celery workers, and the Python that goes with each version."""

import uuid
from collections.abc import Sequence
from pathlib import Path

from lab import ROOT
from lab.components import install

VERSIONS = ("5.7", "5.3")
APP_FOLDER = ROOT / "tests/apps/celery"


def python(version: str) -> Path:
    """The interpreter of that Celery's virtualenv."""
    return install(f"celery{version}") / "bin/python"


def worker(version: str, app: str, queues: str, options: Sequence[str]) -> list[str | Path]:
    """The command for a prefork worker that starts quickly. Later options win."""
    return [
        *(python(version), "-m", "celery", "--quiet", "--app", app, "worker"),
        *("--queues", queues, "--hostname", f"lab-{uuid.uuid4().hex[:8]}@localhost"),
        *("--concurrency=2", "--without-gossip", "--without-mingle", "--without-heartbeat"),
        *("--include=announce", *options),
    ]
