"""The commands of `tests/lab/lab`. docs/testing.md describes them."""

import json
import os
import shlex
import signal
import subprocess
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from lab import ROOT, LabError, brokers, celery, laravel, php, servicebus
from lab.components import COMPONENTS, install
from lab.process import become

Action = Callable[[Namespace], int | None]
BROKER_ACTIONS = ("stop", "kill", "start", "restart", "pause", "resume")


def install_components(args: Namespace) -> None:
    """Install what is missing."""
    for name in COMPONENTS if "all" in args.components else args.components:
        install(name)


def print_path(args: Namespace) -> None:
    """Print a component's folder."""
    print(install(args.component))


def run(args: Namespace) -> int:
    """Run a command with brokers, named in LAB_* variables."""
    with brokers.shared(args.brokers) as variables:
        return _run_to_end(args.command, variables)


def run_with_servicebus(args: Namespace) -> int:
    """Run a command with the Service Bus stand-in and Redis, cut off from every network."""
    servicebus.isolate()
    with servicebus.serving() as variables:
        return _run_to_end(args.command, variables)


def _run_to_end(arguments: list[str], variables: dict[str, str]) -> int:
    command = subprocess.Popen(arguments, env={**os.environ, **variables})
    try:
        status = command.wait()
    finally:
        command.terminate()
    return status if status >= 0 else 128 - status


def serve(args: Namespace) -> None:
    """Print the brokers' variables for a shell, and keep them running until interrupted."""
    with brokers.shared(args.brokers) as variables:
        for name, value in variables.items():
            print(f"export {name}={shlex.quote(value)}")
        sys.stdout.flush()
        signal.pause()


def private_broker(args: Namespace) -> None:
    """Print a new broker's URL, then obey a command on each line of input until it closes."""
    with closing(brokers.create(args.kind, args.config)) as broker:
        broker.start()
        print(broker.tls_url if args.tls else broker.url, flush=True)
        for line in sys.stdin:
            if (action := line.strip()) not in BROKER_ACTIONS:
                raise LabError(f"{action!r} is not one of {', '.join(BROKER_ACTIONS)}")
            getattr(broker, action)()
            print("ok", flush=True)


def rabbitmqctl(args: Namespace) -> None:
    """Run rabbitmqctl on one of the lab's nodes."""
    print(brokers.rabbitmqctl(args.url, *args.arguments), end="")


def celery_worker(args: Namespace) -> None:
    """Become a Celery worker, which prints `ready` once it consumes."""
    env = {
        **_python_path(),
        "CELERY_BROKER_URL": args.broker,
        "CELERY_RESULT_BACKEND": args.backend,
        "LAB_CELERY_CONFIG": args.config,
        "C_FORCE_ROOT": "1",
        "PYTHONWARNINGS": "ignore:You're running the worker with superuser",
    }
    become(celery.worker(args.version, args.app, args.queues, args.options), env)


def python(args: Namespace) -> None:
    """Become the Python of a Celery version."""
    become([celery.python(args.version), *args.arguments], _python_path())


def run_php(args: Namespace) -> None:
    """Become a PHP, which can `require 'PhpAmqpLib/autoload.php'` after --libraries."""
    command = php.command(args.version, crossqueue=args.crossqueue)
    if args.libraries:
        command += ["-d", f"include_path={laravel.libraries(args.libraries)}"]
    become([*command, *args.arguments], {})


def print_extension(args: Namespace) -> None:
    """Build our PHP extension, and print its path."""
    print(php.extension(args.version, release=args.release))


def artisan(args: Namespace) -> None:
    """Become artisan in the example app, with the test classes added."""
    app = laravel.App(
        version=args.version,
        state=args.state.resolve(),
        redis=args.redis,
        prefix=args.prefix,
        config=args.config,
        crossqueue=args.crossqueue,
        classes=[folder.resolve() for folder in args.classes],
    )
    become([*app.artisan(), *args.arguments], app.environment())


def _python_path() -> dict[str, str]:
    folders = [str(celery.APP_FOLDER), str(ROOT / "tests"), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="lab", description="Real brokers and workers.", allow_abbrev=False)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Action, *, forwards: bool = False) -> ArgumentParser:
        """A command that `forwards` hands the arguments it does not know to its program."""
        sub = commands.add_parser(name, help=action.__doc__, allow_abbrev=False)
        sub.set_defaults(action=action, forwards=forwards)
        return sub

    sub = command("install", install_components)
    sub.add_argument("components", nargs="+", choices=[*COMPONENTS, "all"])
    command("path", print_path).add_argument("component", choices=COMPONENTS)

    running = command("run", run)
    running.add_argument("command", nargs="+", help="put -- before it")
    for sub in (running, command("serve", serve)):
        sub.add_argument("--brokers", type=_broker_kinds, default=brokers.KINDS, metavar="A,B")

    sub = command("servicebus", run_with_servicebus)
    sub.add_argument("command", nargs="+", help="put -- before it")

    sub = command("broker", private_broker)
    sub.add_argument("kind", choices=brokers.KINDS)
    sub.add_argument("--config", action="append", default=[], metavar="LINE")
    sub.add_argument("--tls", action="store_true", help="print the TLS listener's URL")

    sub = command("rabbitmqctl", rabbitmqctl)
    sub.add_argument("url")
    sub.add_argument("arguments", nargs=REMAINDER)

    sub = command("celery", celery_worker)
    sub.add_argument("version", choices=celery.VERSIONS)
    sub.add_argument("--broker", required=True, metavar="URL")
    sub.add_argument("--backend", default="", metavar="URL")
    sub.add_argument("--queues", default="celery", metavar="A,B")
    sub.add_argument("--config", default="{}", metavar="JSON", help="settings of the test app")
    sub.add_argument("--app", default="testapp", help="a module in the working folder")
    sub.add_argument("--option", dest="options", action="append", default=[], help="for Celery")

    sub = command("python", python)
    sub.add_argument("version", choices=celery.VERSIONS)
    sub.add_argument("arguments", nargs=REMAINDER)

    sub = command("extension", print_extension)
    sub.add_argument("version", choices=php.VERSIONS)
    sub.add_argument("--release", action="store_true")

    sub = command("php", run_php, forwards=True)
    sub.add_argument("version", choices=php.VERSIONS)
    sub.add_argument("--crossqueue", action="store_true", help="load our extension")
    sub.add_argument("--libraries", choices=laravel.VERSIONS, help="set the include path")

    sub = command("artisan", artisan, forwards=True)
    sub.add_argument("version", choices=laravel.VERSIONS)
    sub.add_argument("--state", required=True, type=Path, metavar="FOLDER")
    sub.add_argument("--redis", default=os.environ.get("LAB_REDIS_URL", ""), metavar="URL")
    sub.add_argument("--prefix", default=laravel.DEFAULT_PREFIX, help="of Redis keys")
    sub.add_argument("--config", type=json.loads, default={}, metavar="JSON", help="dotted keys")
    sub.add_argument("--crossqueue", action="store_true", help="load our extension and package")
    sub.add_argument("--classes", action="append", type=Path, default=[], metavar="FOLDER")
    return parser


def _broker_kinds(text: str) -> list[str]:
    kinds = text.split(",")
    if not set(kinds) <= set(brokers.KINDS):
        raise LabError(f"--brokers takes some of {','.join(brokers.KINDS)}")
    return kinds


def main() -> int:
    """Runs the command line, and returns the exit status."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        parser = _parser()
        args, unknown = parser.parse_known_args()
        if args.forwards:
            args.arguments = unknown
        elif unknown:
            parser.error(f"unrecognized arguments: {' '.join(unknown)}")
        return args.action(args) or 0
    except (LabError, FileNotFoundError) as error:
        print(f"lab: {error}", file=sys.stderr)
        return 1
