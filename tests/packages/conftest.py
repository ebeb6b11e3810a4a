"""Each package is installed as docs/install.md says, into a project outside the checkout."""

import os
import shutil
import tomllib
from pathlib import Path

import pytest

from lab import ROOT, brokers, laravel, php
from lab.process import capture


@pytest.fixture(scope="session")
def release():
    return tomllib.loads((ROOT / "Cargo.toml").read_text())["workspace"]["package"]["version"]


@pytest.fixture(scope="session")
def dist(tmp_path_factory):
    """`dist("java")`: the folder with that part's debug build, or the one that LAB_DIST names."""
    folder, built = tmp_path_factory.mktemp("dist"), set()

    def build(part):
        if "LAB_DIST" in os.environ:
            return Path(os.environ["LAB_DIST"]).resolve()
        if part not in built:
            env = php.build_environment(php.SYSTEM_VERSION) if part == "php" else {}
            capture(["make", f"dist-{part}", "PROFILE=dev", f"DIST={folder}"], env, ROOT)
            built.add(part)
        return folder

    yield build
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def copy_sources():
    """`copy_sources(folder, to)`: the checkout's files as they are now, less what git ignores."""

    def copy(folder, to):
        listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        for name in capture(listing, cwd=folder).split("\0")[:-1]:
            if (folder / name).exists():
                (to / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(folder / name, to / name, follow_symlinks=False)

    return copy


@pytest.fixture(scope="session")
def repository(tmp_path_factory, copy_sources):
    """A git repository of the checkout, with the changes that are not committed yet."""
    folder = tmp_path_factory.mktemp("crossqueue-under-test")
    copy_sources(ROOT, folder)
    git = ["git", "-c", "user.name=lab", "-c", "user.email=lab@localhost", "-C", folder]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Release"]):
        capture([*git, *step])
    return folder


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def follow(project):
    """`follow(step, **variables)`: runs one step of the docs in the project."""

    def run(step, **variables):
        env = {name: str(value) for name, value in variables.items()}
        return capture([ROOT / "examples/install.sh", step], env, project)

    return run


@pytest.fixture
def shared_target():
    """Lets a build in a clone reuse the checkout's compiled dependencies."""
    return {"CARGO_TARGET_DIR": os.environ.get("CARGO_TARGET_DIR", ROOT / "target")}


@pytest.fixture(scope="session")
def broker(session_cleanup):
    """A Redis of their own, since the examples use the default queues."""
    server = brokers.create("redis", durable=False)
    session_cleanup.callback(server.close)
    server.start()
    return server.url


@pytest.fixture
def worker(celery_worker, broker):
    return celery_worker("5.7", broker, broker, queue="celery", options=["--concurrency=1"])


@pytest.fixture
def laravel_output(laravel_app, broker):
    """`laravel_output()`: what a stock Laravel worker prints as it empties its queue."""
    app = laravel_app("10", redis=broker, prefix=laravel.DEFAULT_PREFIX)
    return lambda: app.run("queue:work", "--stop-when-empty", "--sleep=0")
