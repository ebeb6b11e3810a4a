import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from lab import ROOT, php
from lab.components import install
from lab.process import capture


def test_a_c_program_links_the_installed_library(dist, follow, project, broker, worker):
    install("c-tools")
    prefix = project / "prefix"
    capture(["make", "install", f"DIST={dist('c')}", f"PREFIX={prefix}"], cwd=ROOT)
    shutil.copy(ROOT / "examples/c/celery.c", project / "main.c")

    follow("c", PREFIX=prefix)

    assert capture([project / "main", json.dumps({"broker": broker, "backend": broker})]) == "50\n"


def test_install_stages_under_destdir_for_the_prefix(dist, project):
    places = [f"DIST={dist('c')}", f"DESTDIR={project}", "PREFIX=/opt/queue"]

    capture(["make", "install", *places], cwd=ROOT)

    prefix = project / "opt/queue"
    assert {str(file.relative_to(prefix)) for file in project.rglob("*") if file.is_file()} == {
        "bin/crossqueue",
        "include/crossqueue.h",
        "lib/libcrossqueue.a",
        "lib/libcrossqueue.so",
        "lib/pkgconfig/crossqueue.pc",
    }
    assert "prefix=/opt/queue\n" in (prefix / "lib/pkgconfig/crossqueue.pc").read_text()


def test_the_crate_builds_by_itself_and_has_its_licences(dist, release):
    with tarfile.open(dist("crate") / f"crossqueue-{release}.crate") as crate:
        for name in ("LICENSE-APACHE", "LICENSE-MIT"):
            licence = crate.extractfile(f"crossqueue-{release}/{name}").read()
            assert licence == (ROOT / name).read_bytes()


@pytest.mark.usefixtures("installed")
def test_cargo_installs_the_command_from_git(
    follow, repository, shared_target, project, broker, worker
):
    """Cargo takes the checkout's last build for the clone's, which `installed` keeps fresh."""
    options = f"--debug --root {project}"
    follow("command", URL=repository.as_uri(), CARGO_OPTIONS=options, **shared_target)
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    for clone in cargo_home.glob(f"git/*/{repository.name}-*"):
        shutil.rmtree(clone)

    send = ["celery", "send", "tasks.add", "--args=[2, 3]", "--wait=120"]
    env = {"CELERY_BROKER_URL": broker, "CELERY_RESULT_BACKEND": broker}
    assert capture([project / "bin/crossqueue", *send], env).splitlines()[-1] == "5"


def test_phpize_installs_the_extension_from_git(
    follow, repository, shared_target, project, broker, worker, release
):
    env = php.build_environment(php.SYSTEM_VERSION)
    options = f"--with-php-config={env['PHP_CONFIG']} --enable-cargo-debug"
    places = {"URL": repository.as_uri(), "INSTALL_ROOT": project / "root"}

    follow("extension", CONFIGURE_OPTIONS=options, PATH=env["PATH"], **places, **shared_target)

    folder = capture([env["PHP_CONFIG"], "--extension-dir"]).strip()
    code = """
        $celery = new Crossqueue\\Celery(broker: $argv[1], backend: $argv[1]);
        $sum = $celery->send(new Crossqueue\\Task('tasks.add', [2, 3]))->get(timeout: 120);
        echo phpversion('crossqueue'), " $sum";
    """
    loading = ["-n", f"-dextension={project}/root{folder}/crossqueue.so"]
    assert capture([env["PHP"], *loading, "-r", code, broker]) == f"{release} 5"
    assert capture(["git", "status", "--porcelain"], cwd=project / "crossqueue") == ""
    package = json.loads((project / "crossqueue/composer.json").read_text())
    assert (project / "crossqueue" / package["php-ext"]["build-path"] / "configure").exists()
