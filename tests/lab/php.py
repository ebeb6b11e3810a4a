"""Each PHP version, and our extension built for it."""

import json
import os
import shutil
from pathlib import Path

from lab import ROOT
from lab.components import RUST_REMEDY, install
from lab.process import capture
from lab.recipe import require

VERSIONS = ("8.2", "8.5")
SYSTEM_VERSION = "8.2"


def command(version: str, *, crossqueue: bool = False) -> list[str | Path]:
    """The interpreter, with our extension loaded if asked."""
    loading = ["-d", f"extension={extension(version)}"] if crossqueue else []
    return [_program("php", version), *loading]


def extension_variable(version: str) -> str:
    """The variable that names an extension which is already built."""
    return f"LAB_EXTENSION_{version.replace('.', '_')}"


def build_environment(version: str) -> dict[str, str]:
    """The variables under which every build of the extension can reuse the last one."""
    require("cargo", RUST_REMEDY)
    install("php-dev")
    return {
        "PHP": str(_program("php", version)),
        "PHP_CONFIG": str(_program("php-config", version)),
        # ext-php-rs rebuilds whenever PATH changes, as it does under every Python launcher.
        "PATH": f"{Path(shutil.which('cargo') or '').parent}:/usr/local/bin:/usr/bin:/bin",
    }


def extension(version: str, *, release: bool = False) -> Path:
    """Builds the extension, unless the environment names a build, and returns its path."""
    if not release and (built := os.environ.get(extension_variable(version))):
        return Path(built)
    env = build_environment(version)
    # A build is tied to one PHP version. The system's shares its dependencies with the workspace.
    target = ROOT / "target" / ("" if version == SYSTEM_VERSION else f"php{version}")
    build = ["cargo", "build", "--package=crossqueue-php", f"--target-dir={target}"]
    options = ["--message-format=json-render-diagnostics", *(["--release"] if release else [])]
    messages = map(json.loads, capture([*build, *options], env, ROOT).splitlines())
    libraries = [m for m in messages if "cdylib" in m.get("target", {}).get("kind", [])]
    return Path(next(name for name in libraries[-1]["filenames"] if name.endswith(".so")))


def _program(name: str, version: str) -> Path:
    folder = install(f"php{version}")
    return Path(f"/usr/bin/{name}{version}") if version == SYSTEM_VERSION else folder / "bin" / name
