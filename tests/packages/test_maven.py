import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest

from lab import ROOT
from lab.process import capture

GROUP = Path("io/github/crossqueue")
ARTIFACTS = ["crossqueue", "crossqueue-servicebus", "crossqueue-spring-boot-starter"]


@pytest.fixture
def home(tmp_path, dist, follow):
    """A home whose Maven folder links to all of the real one, except for our own artifacts."""
    built = dist("java")
    real, folder = Path.home() / ".m2", tmp_path / "home/.m2"
    for part in ("repository", *GROUP.parts):
        folder.mkdir(parents=True)
        for entry in real.glob("*"):
            if entry.name != part:
                (folder / entry.name).symlink_to(entry)
        real, folder = real / part, folder / part
    follow("maven", DIST=built, HOME=tmp_path / "home")
    yield tmp_path / "home"
    shutil.rmtree(tmp_path / "home")


@pytest.fixture
def maven(home, project):
    def run(*arguments):
        local = f"-Dmaven.repo.local={home}/.m2/repository"
        return capture(["mvn", "--batch-mode", "--quiet", local, *arguments], cwd=project)

    return run


@pytest.mark.parametrize("artifact", ARTIFACTS)
def test_each_jar_has_licences_sources_and_javadoc(dist, release, artifact):
    def names(classifier):
        with ZipFile(dist("java") / f"{artifact}-{release}{classifier}.jar") as jar:
            return jar.namelist()

    assert {"META-INF/LICENSE-MIT", "META-INF/LICENSE-APACHE"} <= set(names(""))
    assert any(name.endswith(".java") for name in names("-sources"))
    assert not any(name.endswith(".so") for name in names("-sources"))
    assert "index.html" in names("-javadoc")


def test_a_new_project_reaches_both_workers(
    maven, project, broker, worker, laravel_output, dist, release
):
    shutil.copy(ROOT / "examples/maven-project/pom.xml", project)
    (sources := project / "src/main/java").mkdir(parents=True)
    for program in ("CallCelery", "DispatchLaravel"):
        shutil.copy(ROOT / f"examples/java/{program}.java", sources)
    jar = dist("java") / f"crossqueue-{release}.jar"
    as_a_module = ["--module-path", jar, "--add-modules=io.github.crossqueue"]

    run = ["exec:java", "-Dexec.mainClass=CallCelery", f"-Dexec.args={broker} {broker}"]
    printed = maven("compile", *run)
    capture(["java", *as_a_module, "-cp", "target/classes", "DispatchLaravel", broker], cwd=project)

    assert "tasks.add(2, 3, scale=10) returned 50" in printed
    assert "Sent the invoice for order 42" in laravel_output()


def test_a_new_spring_boot_app_reaches_both_workers(
    maven, project, copy_sources, broker, worker, laravel_output
):
    copy_sources(ROOT / "examples/spring-boot", project)
    urls = ("celery.broker", "celery.backend", "laravel.broker")

    maven("package")
    settings = [f"--crossqueue.{name}={broker}" for name in urls]
    printed = capture(["java", "-jar", "target/shop-1.0.0.jar", *settings], cwd=project)

    assert "Placed order 42 for 100" in printed
    assert "Sent the invoice for order 42" in laravel_output()
