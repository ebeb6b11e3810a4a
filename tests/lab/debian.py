"""Debian's packages: programs installed on the system, and PHP libraries unpacked privately."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from lab.process import capture
from lab.recipe import Recipe, locked, require

SERVICE_POLICY = Path("/usr/sbin/policy-rc.d")
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


@dataclass(frozen=True)
class Packages(Recipe):
    """System packages. `services` pairs a package with a unit that installing it enables."""

    packages: tuple[str, ...]
    services: tuple[tuple[str, str], ...] = ()

    def build(self, folder: Path) -> None:
        require("apt-get", f"the lab runs on Debian 12, where it installs {self.name}")
        with locked("apt"):
            missing = [package for package in self.packages if not _installed(package)]
            if not missing:
                return
            # A service that was here before us is the user's own.
            units = [unit for package, unit in self.services if not _installed(package)]
            _as_root("apt-get", "update")
            with _services_held_back():
                _as_root("apt-get", "install", "--yes", "--no-install-recommends", *missing)
            if units and shutil.which("systemctl"):
                running = ["--now"] if Path("/run/systemd/system").exists() else []
                _as_root("systemctl", "disable", *running, *units)


@dataclass(frozen=True)
class PhpLibraries(Recipe):
    """PHP libraries of any Debian suite, with their dependencies, in `usr/share/php`."""

    suite: str
    packages: tuple[str, ...]

    def build(self, folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            for archive in self._download(Path(scratch)):
                folder.mkdir(exist_ok=True)
                capture(["dpkg", "--extract", archive, folder])
        libraries = folder / "usr/share/php"
        for file in libraries.rglob("*.php"):
            if not file.is_symlink() and b"/usr/share/php/" in (source := file.read_bytes()):
                file.write_bytes(source.replace(b"/usr/share/php/", bytes(libraries) + b"/"))
        # Laravel looks for its base configuration above the folder where Debian keeps it.
        if (config := libraries / "Illuminate/config").is_dir():
            (libraries.parent / "config").symlink_to(config)

    def _download(self, root: Path) -> list[Path]:
        for empty in ("lists/partial", "cache/archives/partial", "parts"):
            (root / empty).mkdir(parents=True)
        (root / "status").touch()
        (root / "sources.list").write_text(
            f"deb [signed-by={KEYRING}] {_mirror()} {self.suite} main\n"
        )
        apt = [
            "apt-get",
            f"-oDir::Etc::sourcelist={root}/sources.list",
            f"-oDir::Etc::sourceparts={root}/parts",
            f"-oDir::State::lists={root}/lists",
            f"-oDir::State::status={root}/status",
            f"-oDir::Cache={root}/cache",
        ]
        capture([*apt, "update", "--error-on=any"])
        plan = capture([*apt, "install", "--simulate", "--no-install-recommends", *self.packages])
        steps = [line for line in plan.splitlines() if line.startswith("Inst php-")]
        capture([*apt, "download", *(s.split()[1] for s in steps if "[all]" in s)], cwd=root)
        return sorted(root.glob("*.deb"))


def _mirror() -> str:
    query = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"]
    with locked("apt"):
        if not capture(query):
            _as_root("apt-get", "update")
        return capture(query).split()[0]


def _installed(package: str) -> bool:
    query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
    return subprocess.run(query, capture_output=True, check=False).stdout == b"installed"


def _as_root(*command: str | Path) -> None:
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    capture([*sudo, "env", "DEBIAN_FRONTEND=noninteractive", *command])


@contextmanager
def _services_held_back() -> Iterator[None]:
    """Debian starts a service as it installs it, unless a policy script forbids that."""
    if SERVICE_POLICY.exists():
        yield
        return
    with tempfile.NamedTemporaryFile("w") as script:
        print("#!/bin/sh\nexit 101", file=script, flush=True)
        _as_root("install", "--mode=755", script.name, SERVICE_POLICY)
    try:
        yield
    finally:
        _as_root("rm", SERVICE_POLICY)
