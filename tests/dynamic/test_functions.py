"""`dynamic.run` and `dynamic.list`."""

import compileall
import os
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest


def on_every_child(site, function):
    """The distinct results of enough overlapping calls to reach both of the worker's children."""
    results = {}
    while len(results) < 2:
        for sent in [site.send("dynamic.run", function) for _ in range(4)]:
            pid, value = sent.get(timeout=120)
            results.setdefault(pid, set()).add(value)
    return set.union(*results.values())


def reporting(expression, imports=""):
    return (
        f"import os, time\n{imports}\ndef f(): time.sleep(0.02); return os.getpid(), {expression}"
    )


def test_a_new_module_runs_under_both_spellings(site, name):
    with pytest.raises(ModuleNotFoundError):
        site.call("dynamic.run", f"jobs.{name}.deep.scale")
    site.write(f"jobs/{name}/deep.py", "def scale(x, by=1): return x * by")

    assert site.call("dynamic.run", f"jobs.{name}.deep.scale", [3], {"by": 2}) == 6
    price = site.call("dynamic.run", function=f"jobs.{name}.deep:scale", args=[Decimal("1.10")])
    assert repr(price) == "Decimal('1.10')"


def test_a_listed_name_may_be_a_single_module_or_a_subpackage_made_later(site):
    site.write("single.py", "def f(): return 'single'")
    site.write("shop/jobs/__init__.py", "def f(): return 'nested'")

    assert site.call("dynamic.run", "single.f") == "single"
    assert site.call("dynamic.run", "shop.jobs.f") == "nested"


def test_a_call_waits_for_its_eta(site, name):
    site.write(f"jobs/{name}.py", "import time\ndef now(): return time.time()")
    eta = datetime.now(UTC) + timedelta(seconds=0.5)

    assert site.call("dynamic.run", f"jobs.{name}.now", options={"eta": eta}) >= eta.timestamp()


def test_an_edit_that_keeps_time_and_size_reaches_every_child(site, name):
    second = int(time.time())
    for value in (1, 2, 3):
        file = site.write(f"jobs/{name}.py", reporting(value))
        os.utime(file, (second, second))
        if value == 1:
            compileall.compile_file(file, quiet=1)
        assert on_every_child(site, f"jobs.{name}.f") == {value}


def test_an_edit_to_an_imported_sibling_is_picked_up(site, name):
    site.write(f"jobs/{name}.py", reporting("RATE", f"from ._{name} import RATE"))
    for rate in (1, 2):
        site.write(f"jobs/_{name}.py", f"RATE = {rate}")
        assert on_every_child(site, f"jobs.{name}.f") == {rate}


def test_an_unchanged_module_is_not_imported_again(site, name):
    site.write(f"jobs/{name}.py", reporting("LOADED", "LOADED = time.time_ns()"))

    assert len(on_every_child(site, f"jobs.{name}.f") | on_every_child(site, f"jobs.{name}.f")) == 2


def test_removed_and_broken_code_does_not_live_on(site, name):
    file = site.write(f"jobs/{name}.py", reporting(1))
    on_every_child(site, f"jobs.{name}.f")

    for source, error in (("def g(): pass", LookupError), ("def f(:", SyntaxError)):
        file.write_text(source)
        with pytest.raises(error):
            site.call("dynamic.run", f"jobs.{name}.f")
    file.unlink()
    with pytest.raises(ModuleNotFoundError):
        site.call("dynamic.run", f"jobs.{name}.f")


IMPORTER = """
    import functools, os
    from os import getcwd
    from os.path import basename
    from pathlib import Path
    from shop import beside

    partial = functools.partial(getcwd)
    cached = functools.cache(basename)
    bound = Path().resolve
    relabelled = functools.wraps(lambda: None, updated=())(functools.partial(getcwd))
    del relabelled.__wrapped__
    class Report: pass
    def _private(): pass
"""


@pytest.mark.parametrize(
    "member",
    ["getcwd", "basename", "beside", "Path", "os", "partial", "cached", "bound", "relabelled"],
)
def test_what_a_package_merely_imports_is_refused(site, member):
    site.write("jobs/importer.py", IMPORTER)

    with pytest.raises(PermissionError, match="not a function defined in dynamic_packages"):
        site.call("dynamic.run", f"jobs.importer.{member}")


@pytest.mark.parametrize(
    ("function", "error"),
    [
        ("os.getcwd", PermissionError),
        ("shop.beside", PermissionError),
        ("jobs.importer.Report", PermissionError),
        ("jobs.importer._private", PermissionError),
        ("jobs..importer.getcwd", PermissionError),
        ("jobs.importer.os.getcwd", ModuleNotFoundError),
        ("jobs.importer:os.getcwd", ValueError),
        ("jobs", ValueError),
        (7, TypeError),
    ],
)
def test_other_names_are_refused(site, function, error):
    site.write("jobs/importer.py", IMPORTER)

    with pytest.raises(error):
        site.call("dynamic.run", function)


@pytest.mark.parametrize("module", ["jobs_extra", "jobs.__main__"])
def test_a_refused_module_is_never_imported(site, module, tmp_path):
    mark = tmp_path / "imported"
    site.write(f"{module.replace('.', '/')}.py", f"open({str(mark)!r}, 'w')\ndef f(): pass")

    with pytest.raises(PermissionError, match="not a public name"):
        site.call("dynamic.run", f"{module}.f")
    site.call("dynamic.list")
    assert not mark.exists()


def test_arguments_must_be_a_list_and_a_map(site, name):
    site.write(f"jobs/{name}.py", "def count(*args, **kwargs): return len(args) + len(kwargs)")

    assert site.call("dynamic.run", f"jobs.{name}.count", {}, []) == 0
    with pytest.raises(TypeError, match="args must be a list"):
        site.call("dynamic.run", f"jobs.{name}.count", "text")


def test_each_listed_name_runs_as_listed(site, name):
    site.write(f"jobs/{name}/__init__.py", "from ._hidden import offered\nfrom .kinds import plain")
    site.write(f"jobs/{name}/_hidden.py", "def offered(): return 'offered'")
    site.write(f"jobs/{name}/broken.py", "raise SystemExit('no settings')")
    site.write(f"jobs/{name}/not-a-module.py", "def f(): pass")
    site.write(
        f"jobs/{name}/kinds.py",
        '''
        import functools
        from os.path import basename

        def plain(x=1, *, y=2):
            """Première ligne.

            More.
            """
            return "plain"

        @functools.cache
        def cached(): return "cached"
        async def awaited(): return "awaited"
        unnamed = lambda: "unnamed"
        def _private(): pass
        ''',
    )

    listing = site.call("dynamic.list")

    ours = {entry["name"]: entry for entry in listing["functions"] if name in entry["name"]}
    kinds = [f"jobs.{name}.kinds:{kind}" for kind in ("awaited", "cached", "plain", "unnamed")]
    assert list(ours) == [f"jobs.{name}:offered", *kinds]
    for function in ours:
        assert site.call("dynamic.run", function) == function.partition(":")[2]
    assert ours[kinds[2]]["doc"] == "Première ligne.\n\nMore."
    assert ours[kinds[2]]["parameters"] == ["x", "y"]
    assert listing["broken"][f"jobs.{name}.broken"] == "SystemExit: no settings"
    assert not [entry for entry in listing["functions"] if "importer" in entry["name"]]
