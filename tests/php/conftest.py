"""Each PHP case is a function in cases/, and runs in a process of its own on each PHP version."""

import re
from pathlib import Path

import pytest

from lab import php
from lab.process import capture

CASES = Path(__file__).parent / "cases"


def pytest_generate_tests(metafunc):
    """`test_NAME(case)` stands for every test function of cases/NAME.php."""
    if "case" in metafunc.fixturenames:
        file = metafunc.function.__name__.removeprefix("test_").split("__")[0]
        functions = re.findall(r"^function (test_\w+)", (CASES / f"{file}.php").read_text(), re.M)
        assert functions
        metafunc.parametrize("case", [(file, function) for function in functions], ids=functions)


@pytest.fixture(scope="session", params=php.VERSIONS)
def version(request):
    return request.param


@pytest.fixture(scope="session")
def php_command(version, extension):
    extension(version)
    traces = ["-dzend.exception_ignore_args=0", "-dzend.exception_string_param_max_len=1000"]
    return [*php.command(version, crossqueue=True), *traces]


@pytest.fixture
def case_command(php_command):
    """`case_command((file, function), broker=...)`: its command and its environment."""

    def command(case, **settings):
        environment = {f"CASE_{key.upper()}": value for key, value in settings.items()}
        return [*php_command, CASES / "support.php", *case], environment

    return command


@pytest.fixture
def run_case(case_command):
    """Runs a case, which must reach its end, and gives what it printed before."""

    def run(case, **settings):
        printed = capture(*case_command(case, **settings))
        assert printed.endswith("passed\n")
        return printed.removesuffix("passed\n")

    return run
