"""Compiles C programs against what `make install` installed, and runs them under Valgrind."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path

import pytest

from lab.components import install
from lab.process import capture

STRICT = ["-Wall", "-Wextra", "-Wundef", "-Werror", "-pedantic"]
VALGRIND = [
    *("valgrind", "--quiet", "--error-exitcode=99", "--leak-check=full", "--read-inline-info=no"),
    *("--errors-for-leak-kinds=definite,indirect,possible", "--fair-sched=yes"),
]


@pytest.fixture(scope="session")
def c_environment(installed):
    install("c-tools")
    return {
        "PKG_CONFIG_PATH": f"{installed}/lib/pkgconfig",
        "PKG_CONFIG_SYSROOT_DIR": str(installed.parent.parent),
        "LD_LIBRARY_PATH": f"{installed}/lib",
    }


@pytest.fixture(scope="session")
def compile_c(c_environment, tmp_path_factory):
    """`compile_c(source, *flags, compiler=)`: the program. A bare name is a file of this folder."""

    def build(source, *flags, compiler=("cc", "-std=c99")):
        program = tmp_path_factory.mktemp("c") / "program"
        library = capture(["pkg-config", "--cflags", "--libs", "crossqueue"], c_environment).split()
        source = Path(__file__).parent / source
        capture([*compiler, *STRICT, "-g", source, *flags, *library, "-pthread", "-o", program])
        return program

    return cache(build)


@pytest.fixture(scope="session")
def run_c(compile_c, c_environment):
    """`run_c(source, *arguments)`: what the program printed. A map is passed as JSON."""

    def run(source, *arguments, flags=(), stdin=""):
        arguments = [json.dumps(a) if isinstance(a, dict) else a for a in arguments]
        done = subprocess.run(
            [*VALGRIND, compile_c(source, *flags), *arguments],
            env={**os.environ, **c_environment, "RUST_BACKTRACE": "0"},
            input=stdin,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def run_cases(run_c):
    """`run_cases(cases)`: how each ended in cases.c."""

    def run(cases):
        printed = run_c("cases.c", stdin="".join(json.dumps(case) + "\n" for case in cases))
        return [json.loads(line) for line in printed.split("\n")[:-1]]

    return run
