"""The packages that a worker lists, always as they are on disk now."""

import importlib
import importlib.util
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from celery.utils.imports import cwd_in_path


class Packages:
    """Importing inside `current()` gives the latest source. Thread-safe."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = tuple(names)
        self._sources: dict[str, bytes] = {}
        self._lock = threading.RLock()
        sys.meta_path.insert(0, self)

    def holds(self, module: str) -> bool:
        """Whether the module is a listed package or lies in one."""
        return any(_parts_below(name, module) is not None for name in self.names)

    def exposes(self, module: str) -> bool:
        """Whether callers may name the module: nothing below the package starts with `_`."""
        paths = (_parts_below(name, module) for name in self.names)
        return any(parts is not None and all(map(is_public, parts)) for parts in paths)

    @contextmanager
    def current(self) -> Iterator[list[str]]:
        """Forgets stale modules, and gives the names of all that there are."""
        # The `celery` command looks in the working folder only while it loads the app.
        with self._lock, cwd_in_path():
            importlib.invalidate_caches()
            # Contents are compared, as an edit can leave a file's time and size as they were.
            sources = dict(source for name in self.names for source in _sources(name))
            if sources != self._sources:
                # Unchanged modules go too: they may hold names imported from a changed one.
                for module in filter(self.holds, list(sys.modules)):
                    del sys.modules[module]
                self._sources = sources
            yield sorted(sources)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Python's import hook: finds our modules as usual, and loads them from source."""
        if not self.holds(name):
            return None
        for finder in sys.meta_path:
            if not isinstance(finder, Packages) and (spec := finder.find_spec(name, path, target)):
                if isinstance(spec.loader, SourceFileLoader):
                    spec.loader = _SourceOnlyLoader(name, spec.loader.path)
                return spec
        return None


class _SourceOnlyLoader(SourceFileLoader):
    """Cached bytecode is checked in whole seconds, so it would hide a quick edit."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def is_public(name: str) -> bool:
    """Whether this is a Python name with no leading underscore."""
    return name.isidentifier() and not name.startswith("_")


def _parts_below(package: str, module: str) -> list[str] | None:
    outer, parts = package.split("."), module.split(".")
    return parts[len(outer) :] if parts[: len(outer)] == outer else None


def _sources(package: str) -> Iterator[tuple[str, bytes]]:
    for module, file in _files(package):
        # A deployment may be replacing files, and editors leave dangling links.
        with suppress(FileNotFoundError):
            yield module, file.read_bytes()


def _files(package: str) -> Iterator[tuple[str, Path]]:
    spec = importlib.util.find_spec(package)
    if spec is None:
        return
    if spec.submodule_search_locations is None and spec.origin:
        yield package, Path(spec.origin)
    for folder in spec.submodule_search_locations or ():
        yield from _walk(package, Path(folder))


def _walk(package: str, folder: Path) -> Iterator[tuple[str, Path]]:
    for entry in folder.glob("*"):
        if entry.is_dir():
            if entry.name.isidentifier():
                yield from _walk(f"{package}.{entry.name}", entry)
        elif entry.name == "__init__.py":
            yield package, entry
        elif entry.suffix == ".py" and entry.stem.isidentifier():
            yield f"{package}.{entry.stem}", entry
