"""A new Laravel app, with real Composer and no Packagist. Debian supplies the framework."""

import json
import shutil
import subprocess

import pytest

from lab import ROOT, fpm, laravel
from lab.components import install
from lab.process import capture, wait_until

COMPONENTS = ("bus", "queue", "support")


def write_framework(folder):
    """Debian's Laravel 10, as the package that Packagist would give."""
    folder.mkdir()
    (folder / "load.php").write_text(
        f"<?php set_include_path('{laravel.libraries('10')}');"
        "require_once 'Illuminate/autoload.php'; require_once 'Predis/autoload.php';"
    )
    replaced = {f"illuminate/{name}": "self.version" for name in COMPONENTS}
    package = {
        "name": "laravel/framework",
        "version": "10.48.0",
        "replace": {**replaced, "predis/predis": "2.0.0"},
        "autoload": {"files": ["load.php"]},
    }
    (folder / "composer.json").write_text(json.dumps(package))


@pytest.fixture
def env(dist, tmp_path):
    """Loads the extension as a file in conf.d would."""
    (tmp_path / "crossqueue.ini").write_text(f"extension={dist('php')}/crossqueue.so\n")
    return {
        "PHP_INI_SCAN_DIR": f":{tmp_path}",
        "COMPOSER_HOME": str(tmp_path / "composer"),
        "COMPOSER_ALLOW_SUPERUSER": "1",
        "COMPOSER_NO_AUDIT": "1",
    }


@pytest.fixture(params=["archive", "git"])
def app(request, project, tmp_path, copy_sources, follow, env, dist, repository, release, broker):
    install("composer")
    copy_sources(laravel.EXAMPLE, project)
    (project / "config/crossqueue.php").unlink(missing_ok=True)
    write_framework(tmp_path / "framework")
    manifest = json.loads((project / "composer.json").read_text())
    manifest["repositories"] = {
        "packagist.org": False,
        "debian": {"type": "path", "url": str(tmp_path / "framework")},
    }
    (project / "composer.json").write_text(json.dumps(manifest))
    urls = ("CROSSQUEUE_URL", "CELERY_BROKER_URL", "CELERY_RESULT_BACKEND", "REDIS_URL")
    settings = [f"APP_KEY={laravel.APP_KEY}", *(f"{name}={broker}" for name in urls)]
    (project / ".env").write_text("\n".join(settings))

    if request.param == "git":
        capture(["git", "init", "--bare", "--initial-branch=main", split := tmp_path / "split.git"])
        capture([repository / "bindings-php/split.sh", split.as_uri(), f"v{release}"])
        follow("laravel-from-git", LARAVEL_URL=split.as_uri(), **env)
    else:
        follow("laravel-from-archive", DIST=dist("laravel"), **env)
    follow("laravel", **env)
    return project


def test_a_new_app_serves_a_page_and_runs_its_job(app, env, worker, background, tmp_path):
    published = (app / "config/crossqueue.php").read_text()
    assert published == (ROOT / "bindings-php/laravel/config/crossqueue.php").read_text()
    capture(["php", "artisan", "config:cache"], env, app)
    (app / ".env").unlink()
    (app / "public").mkdir()
    page = shutil.copy(ROOT / "tests/packages/index.php", app / "public")

    server = background(fpm.command(socket := tmp_path / "s"), env)
    try:
        wait_until(socket.exists, "PHP-FPM")
        variables = {"SCRIPT_FILENAME": page, "REQUEST_METHOD": "GET", "REQUEST_URI": "/"}
        assert [fpm.request(socket, variables) for _ in range(2)] == ["2 + 3 = 5"] * 2
    finally:
        server.terminate()
        server.wait(120)

    work = ["php", "artisan", "queue:work", "inbox", "--stop-when-empty", "--sleep=0"]
    assert capture(work, env, app).count("Sent the invoice for order 5") == 2


@pytest.mark.parametrize("app", ["archive"], indirect=True)
def test_without_the_extension_the_app_boots_and_says_how_to_install_it(app):
    capture(["php", "artisan", "config:cache"], cwd=app)

    work = ["php", "artisan", "queue:work", "inbox", "--once"]
    done = subprocess.run(work, cwd=app, capture_output=True, text=True, check=False)

    assert done.returncode == 1
    assert "phpize && ./configure && make install" in " ".join(done.stdout.split())
