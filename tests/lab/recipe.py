"""A way to install something once, in a cache that every checkout shares."""

import fcntl
import hashlib
import shutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab import HOME, LabError


@contextmanager
def locked(name: str, folder: Path = HOME / "locks") -> Iterator[None]:
    """Excludes every other lab process that asks for the same name in the same folder."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def require(program: str, remedy: str) -> None:
    """Fails unless a program that the lab cannot install is on the PATH."""
    if shutil.which(program) is None:
        raise LabError(f"`{program}` is not on the PATH: {remedy}")


@dataclass(frozen=True)
class Recipe(ABC):
    """The fields name the folder, so a changed recipe never disturbs a running test."""

    name: str

    @abstractmethod
    def build(self, folder: Path) -> None:
        """Installs into `folder`, which does not exist yet."""

    def install(self) -> Path:
        """Builds unless that is done, and returns the folder."""
        folder = HOME / f"{self.name}-{hashlib.sha256(repr(self).encode()).hexdigest()[:8]}"
        stamp = folder / ".installed"
        if not stamp.exists():
            with locked(self.name):
                if not stamp.exists():
                    print(f"lab: installing {self.name}", file=sys.stderr)
                    shutil.rmtree(folder, ignore_errors=True)
                    self.build(folder)
                    folder.mkdir(exist_ok=True)
                    stamp.touch()
        return folder
