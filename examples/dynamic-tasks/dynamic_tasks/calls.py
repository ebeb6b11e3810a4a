"""The tasks that run and list functions."""

import asyncio
import functools
import importlib
import inspect
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

from celery import current_app, shared_task
from celery.exceptions import ImproperlyConfigured

from dynamic_tasks.packages import Packages, is_public


class Call(TypedDict):
    """A function's name, and the arguments for it."""

    function: str
    args: list[Any]
    kwargs: dict[str, Any]


class Function(TypedDict):
    """A function that `dynamic.run` takes under this name."""

    name: str
    parameters: list[str]
    doc: str | None


class Listing(TypedDict):
    """The functions, and the error of each module that cannot be imported."""

    functions: list[Function]
    broken: dict[str, str]


@shared_task(name="dynamic.run")
def run(function: str, args: list[Any] | None = None, kwargs: dict[str, Any] | None = None) -> Any:
    """Runs `pkg.mod.fn` or `pkg.mod:fn`, and returns what it returns."""
    return invoke(checked_call(function, args, kwargs))


@shared_task(name="dynamic.list")
def list_functions() -> Listing:
    """Lists the functions of the worker's packages."""
    listing = Listing(functions=[], broken={})
    packages = _packages()
    with packages.current() as modules:
        for module in filter(packages.exposes, modules):
            try:
                listing["functions"] += _functions_of(module)
            except (Exception, SystemExit) as error:
                listing["broken"][module] = f"{type(error).__name__}: {error}"
    return listing


def checked_call(function: object, args: object, kwargs: object) -> Call:
    """Checks what a caller sent, and spells the name as `pkg.mod:fn`."""
    if not isinstance(function, str):
        raise TypeError("function must be a name, such as 'pkg.mod.fn' or 'pkg.mod:fn'")
    # PHP has one empty array for both lists and maps.
    args, kwargs = ([] if args in (None, {}) else args), ({} if kwargs in (None, []) else kwargs)
    if not isinstance(args, list | tuple) or not isinstance(kwargs, dict):
        raise TypeError("args must be a list, and kwargs a map")
    module, _, name = function.strip().rpartition(":" if ":" in function else ".")
    if not module or not name.isidentifier():
        raise ValueError(f"{function!r} is not of the form 'pkg.mod.fn' or 'pkg.mod:fn'")
    return Call(function=f"{module}:{name}", args=list(args), kwargs=kwargs)


def resolve(call: Call) -> Callable[..., Any]:
    """Imports the call's function. Raises PermissionError unless the worker offers it."""
    module, _, name = call["function"].partition(":")
    packages = _packages()
    listed = f"dynamic_packages ({', '.join(packages.names)})"
    # Importing runs code, so the name is judged first.
    if not packages.exposes(module) or not is_public(name):
        raise PermissionError(f"{module}:{name} is not a public name in {listed}")
    with packages.current():
        members = vars(importlib.import_module(module))
    if name not in members:
        raise LookupError(f"{module} has no function {name}; dynamic.list names those there are")
    function: Callable[..., Any] = members[name]
    if not packages.holds(_home(function)):
        raise PermissionError(f"{module}:{name} is not a function defined in {listed}")
    return function


def invoke(call: Call) -> Any:
    """Calls the function, and awaits it if it is `async`."""
    result = resolve(call)(*call["args"], **call["kwargs"])
    return asyncio.run(result) if inspect.iscoroutine(result) else result


def _functions_of(module: str) -> Iterator[Function]:
    packages = _packages()
    for name, member in sorted(vars(importlib.import_module(module)).items()):
        home = _home(member)
        # Each is listed where it is defined, unless that module is private.
        listed_here = home == module or (packages.holds(home) and not packages.exposes(home))
        if listed_here and is_public(name):
            parameters = list(inspect.signature(member).parameters)
            doc = inspect.getdoc(member)
            yield Function(name=f"{module}:{name}", parameters=parameters, doc=doc)


def _home(member: Any) -> str:
    """The module whose source defines a function, under any decorators; else the empty name."""
    function = inspect.unwrap(member) if callable(member) else None
    return function.__globals__.get("__name__", "") if inspect.isfunction(function) else ""


@functools.cache
def _packages() -> Packages:
    names = current_app.conf.get("dynamic_packages")
    if not names:
        raise ImproperlyConfigured("set dynamic_packages to the packages whose functions may run")
    return Packages([names] if isinstance(names, str) else names)
