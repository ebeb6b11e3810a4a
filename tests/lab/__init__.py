"""Installs and runs the real brokers and workers behind the tests, the demo and the benchmarks."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAB = ROOT / "tests/lab/lab"
HOME = Path(os.environ.get("CROSSQUEUE_LAB_HOME", "~/.cache/crossqueue")).expanduser().resolve()


class LabError(Exception):
    """A failure whose message tells the user what to do."""
