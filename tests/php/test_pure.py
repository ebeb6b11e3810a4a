"""What needs no broker."""

import json
from pathlib import Path

from lab import php
from lab.process import capture


def test_api(case, run_case):
    run_case(case)


def test_values(case, run_case):
    run_case(case)


def test_limits(case, run_case):
    run_case(case)


def test_serialized(case, run_case):
    run_case(case)


def test_vectors(case, run_case):
    run_case(case)


def test_the_extension_is_what_the_stubs_say(version, php_command):
    script = Path(__file__).parent / "cases/reflect.php"

    declared = json.loads(capture([*php.command(version), script]))
    registered = json.loads(capture([*php_command, script]))

    assert "send()" in declared["Crossqueue\\Celery"]
    assert registered == declared
