"""Everything that `lab install` knows, and where each thing comes from."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from lab.debian import Packages, PhpLibraries
from lab.process import capture
from lab.recipe import Recipe, require
from lab.tls import Certificates

RUST_REMEDY = "install Rust with rustup"


@dataclass(frozen=True)
class Toolchains(Recipe):
    """What the lab expects to find, because developers choose their own versions."""

    def build(self, folder: Path) -> None:
        require("cargo", RUST_REMEDY)
        require("cc", "install a C compiler, such as Debian's build-essential")
        require("javac", "install a JDK, 17 or later, such as Debian's default-jdk-headless")
        require("mvn", "install Maven, such as Debian's maven")


@dataclass(frozen=True)
class Program(Packages):
    """Debian's build of the program `name`, unless the developer has one on the PATH."""

    def build(self, folder: Path) -> None:
        if shutil.which(self.name) is None:
            super().build(folder)


@dataclass(frozen=True)
class Conda(Recipe):
    """A program that is newer on conda-forge than in Debian."""

    spec: str

    def build(self, folder: Path) -> None:
        require("micromamba", f"install it (see Mamba's manual); {self.name} is on conda-forge")
        channel = ["--override-channels", "--channel", "conda-forge"]
        capture(["micromamba", "create", "--yes", "--prefix", folder, *channel, self.spec])


@dataclass(frozen=True)
class Virtualenv(Recipe):
    """Python packages, pinned in `requirements/NAME.txt`."""

    pins: tuple[str, ...]

    @classmethod
    def pinned(cls, name: str) -> Self:
        lines = (Path(__file__).parent / f"requirements/{name}.txt").read_text().splitlines()
        return cls(name, tuple(line for line in lines if line and not line.startswith("#")))

    def build(self, folder: Path) -> None:
        capture([sys.executable, "-m", "venv", folder])
        capture([folder / "bin/pip", "install", *self.pins])


@dataclass(frozen=True)
class Overlay(Virtualenv):
    """More packages for a Celery's virtualenv, as a folder for PYTHONPATH."""

    def build(self, folder: Path) -> None:
        pip = install("celery5.7") / "bin/pip"
        capture([pip, "install", "--no-deps", "--target", folder, *self.pins])


@dataclass(frozen=True)
class AzureSdk(Overlay):
    """Azure's Python SDK as a folder for PYTHONPATH, and a store for Java. Both trust the lab."""

    def build(self, folder: Path) -> None:
        super().build(folder)
        authority = install("certificates") / "ca.pem"
        shutil.copy(authority, folder / "certifi/cacert.pem")
        store = ["-keystore", f"{folder}/trusted.jks", "-storetype", "JKS", "-storepass", "unused"]
        capture(["keytool", "-importcert", "-noprompt", "-file", authority, *store])


@dataclass(frozen=True)
class Npm(Recipe):
    """Node.js packages, in `node_modules`."""

    pins: tuple[str, ...]

    def build(self, folder: Path) -> None:
        require("npm", "install Node.js 18 or later, such as Debian's nodejs and npm")
        options = ["--ignore-scripts", "--no-audit", "--no-fund"]
        capture(["npm", "install", "--prefix", folder, *options, *self.pins])


@dataclass(frozen=True)
class Crate(Recipe):
    """A tool from crates.io. A debug build takes a fraction of the time."""

    version: str

    def build(self, folder: Path) -> None:
        require("cargo", RUST_REMEDY)
        options = ["--version", self.version, "--locked", "--debug", "--root", str(folder)]
        capture(["nice", "cargo", "install", self.name, *options])


_LARAVEL = ("php-laravel-framework", "php-predis", "php-amqplib")
_RECIPES = (
    Toolchains("toolchains"),
    Certificates("certificates"),
    Packages("redis", ("redis-server",), (("redis-server", "redis-server.service"),)),
    Packages(
        "rabbitmq3",
        ("rabbitmq-server",),
        (
            ("rabbitmq-server", "rabbitmq-server.service"),
            ("erlang-base", "epmd.service"),
            ("erlang-base", "epmd.socket"),
        ),
    ),
    Conda("rabbitmq4", "rabbitmq-server=4.2"),
    Virtualenv.pinned("celery5.7"),
    Virtualenv.pinned("celery5.3"),
    Packages(
        "php8.2",
        tuple(
            f"php8.2-{part}"
            for part in ("cli", "bcmath", "intl", "mbstring", "redis", "sqlite3", "xml")
        ),
        (("php-common", "phpsessionclean.timer"),),
    ),
    Packages("php-fpm", ("php8.2-fpm",), (("php8.2-fpm", "php8.2-fpm.service"),)),
    Conda("php8.5", "php=8.5"),
    Conda("java25", "openjdk=25"),
    Packages("php-dev", ("php8.2-dev", "libclang-dev"), (("php-common", "phpsessionclean.timer"),)),
    PhpLibraries("laravel8", "bookworm", _LARAVEL),
    PhpLibraries("laravel10", "trixie", _LARAVEL),
    PhpLibraries("laravel13", "forky", _LARAVEL),
    PhpLibraries(
        "lumen",
        "bookworm",
        ("php-laravel-lumen-framework", "php-illuminate-redis", "php-predis", "php-amqplib"),
    ),
    Overlay.pinned("opentelemetry"),
    AzureSdk.pinned("servicebus"),
    Npm("rhea", ("rhea@3.0.5", "debug@4.4.3", "ms@2.1.3")),
    Npm("biome", ("@biomejs/biome@2.6.12",)),
    Packages("c-tools", ("g++", "pkgconf", "valgrind")),
    Packages("c-peers", ("libhiredis-dev", "libjansson-dev", "libssl-dev")),
    Program("go", ("golang-go",)),
    Virtualenv("clang-format", ("clang-format==19.1.7",)),
    Packages("composer", ("composer", "php8.2-zip")),
    Virtualenv("zig", ("cargo-zigbuild==0.24.1", "ziglang==0.17.1")),
    Crate("mago", "1.29.0"),
    Crate("cargo-fuzz", "0.13.2"),
)
COMPONENTS = {recipe.name: recipe for recipe in _RECIPES}


def install(name: str) -> Path:
    """Installs a component unless it is there, and returns its folder."""
    return COMPONENTS[name].install()
