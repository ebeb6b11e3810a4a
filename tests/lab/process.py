"""Child processes that never outlive whoever asked for them."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NoReturn, TypeVar

from lab import LabError

T = TypeVar("T")
Command = Sequence[str | Path]


def capture(command: Command, env: Mapping[str, str] | None = None, cwd: Path | None = None) -> str:
    """Runs a command to its end and returns what it printed. A failure shows all its output."""
    done = subprocess.run(
        command,
        env={**os.environ, **(env or {})},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        shown = " ".join(map(str, command))
        raise LabError(f"`{shown}` exited with {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def spawn(
    command: Command, log: Path, env: Mapping[str, str] | None = None
) -> subprocess.Popen[bytes]:
    """Starts a server in its log's folder. The kernel kills it when the calling thread ends."""
    with log.open("ab") as output:
        return subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command],
            env={**os.environ, **(env or {})},
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )


def become(command: Command, env: Mapping[str, str]) -> NoReturn:
    """Replaces this process, so that signals sent to its id reach the command itself."""
    _die_with_parent()
    sys.stdout.flush()
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execvpe(command[0], [str(part) for part in command], {**os.environ, **env})


def _die_with_parent() -> None:
    # The kernel's parent-death signal follows the parent's thread, and JUnit and cargo end
    # threads early. A detached watcher follows the whole process.
    parent, own = os.pidfd_open(os.getppid()), os.pidfd_open(os.getpid())
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        if os.fork() == 0:
            os.setsid()
            os.closerange(0, 3)
            select.select([parent, own], [], [])
            signal.pidfd_send_signal(own, signal.SIGKILL)
    finally:
        os._exit(0)


def wait_until(probe: Callable[[], T | None], what: str, seconds: float = 180) -> T:
    """Returns the first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise LabError(f"waited {seconds} s for {what}")
        time.sleep(0.05)
    return value
