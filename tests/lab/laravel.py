"""The example Laravel app on each framework version, with the classes that tests add."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lab import ROOT, php
from lab.components import install
from lab.process import capture
from lab.recipe import locked

PHP_VERSIONS = {"8": "8.2", "10": "8.2", "13": "8.5", "lumen": "8.2"}
VERSIONS = tuple(PHP_VERSIONS)
EXAMPLE = ROOT / "examples/laravel-app"
ADDITIONS = ROOT / "tests/apps/laravel"
APP_KEY = "base64:Y3Jvc3NxdWV1ZS1sYWIta2V5LTAxMjM0NTY3ODlhYmM="
DEFAULT_PREFIX = "shop-database-"


def libraries(version: str) -> Path:
    """The folder with that framework, Predis and php-amqplib."""
    return install("lumen" if version == "lumen" else f"laravel{version}") / "usr/share/php"


@dataclass(frozen=True)
class App:
    """One installation. Everything that it writes goes to `state`, its storage folder."""

    version: str
    state: Path
    redis: str
    prefix: str = DEFAULT_PREFIX
    config: Mapping[str, object] = field(default_factory=dict)
    crossqueue: bool = False
    classes: Sequence[Path] = ()

    def artisan(self) -> list[str | Path]:
        """The artisan command, to run in `environment`. The first call makes the tables."""
        command = [
            *php.command(PHP_VERSIONS[self.version], crossqueue=self.crossqueue),
            *("-d", f"auto_prepend_file={ADDITIONS}/autoload.php"),
            ADDITIONS / "lumen.php" if self.version == "lumen" else EXAMPLE / "artisan",
        ]
        with locked("migration", self.state):
            if not (migrated := self.state / "migrated").exists():
                self.query("pragma journal_mode = wal")
                capture([*command, "migrate", "--force"], self.environment())
                migrated.touch()
        return command

    def environment(self) -> dict[str, str]:
        folders = [*self.classes, ADDITIONS / "app", EXAMPLE / "app"]
        classes = [("Lab\\", ADDITIONS / "lab"), *(("App\\", folder) for folder in folders)]
        providers = ["Lab\\LabServiceProvider"]
        if self.crossqueue:
            classes.append(("Crossqueue\\Laravel\\", ROOT / "bindings-php/laravel/src"))
            providers.append("Crossqueue\\Laravel\\CrossqueueServiceProvider")
        return {
            "APP_KEY": APP_KEY,
            "APP_PACKAGES_CACHE": str(ADDITIONS / "packages.php"),
            "APP_SERVICES_CACHE": str(self.state / "services.php"),
            "LARAVEL_LIBRARIES": str(libraries(self.version)),
            "LARAVEL_STORAGE_PATH": str(self.state),
            "REDIS_URL": self.redis,
            "REDIS_PREFIX": self.prefix,
            "LAB_LARAVEL_CLASSES": json.dumps(classes, default=str),
            "LAB_LARAVEL_CONFIG": json.dumps(self.config),
            "LAB_LARAVEL_PROVIDERS": json.dumps(providers),
        }

    def run(self, *arguments: str) -> str:
        """Runs an artisan command to its end, and returns what it printed."""
        return capture([*self.artisan(), *arguments], self.environment())

    def evaluate(self, code: str) -> Any:
        """Runs PHP statements in the app, and gives what they return."""
        return json.loads(self.run("lab:eval", code).splitlines()[-1])

    def query(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        """Runs one statement on the app's database."""
        with closing(sqlite3.connect(self.state / "database.sqlite", timeout=60)) as database:
            database.row_factory = sqlite3.Row
            with database:
                return [dict(row) for row in database.execute(sql, parameters)]

    def records(self, **wanted: object) -> list[dict[str, Any]]:
        """What the test jobs have recorded so far, where every wanted field matches."""
        file = self.state / "records.jsonl"
        whole_lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
        return [r for r in map(json.loads, whole_lines) if wanted.items() <= r.items()]
