"""The commands of `tests/lab/lab`. docs/testing.md describes them."""

import os
import shlex
import signal
import subprocess
import sys
from argparse import REMAINDER, ArgumentParser, Namespace
from collections.abc import Callable
from contextlib import closing

from lab import ROOT, LabError, brokers, celery
from lab.components import COMPONENTS, install
from lab.process import become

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
        command = subprocess.Popen(args.command, env={**os.environ, **variables})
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


def _python_path() -> dict[str, str]:
    folders = [str(celery.APP_FOLDER), str(ROOT / "tests"), os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def _parser() -> ArgumentParser:
    parser = ArgumentParser(prog="lab", description="Real brokers and workers for tests.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, action: Callable[[Namespace], int | None]) -> ArgumentParser:
        sub = commands.add_parser(name, help=action.__doc__, allow_abbrev=False)
        sub.set_defaults(action=action)
        return sub

    sub = command("install", install_components)
    sub.add_argument("components", nargs="+", choices=[*COMPONENTS, "all"])
    command("path", print_path).add_argument("component", choices=COMPONENTS)

    running = command("run", run)
    running.add_argument("command", nargs="+", help="put -- before it")
    for sub in (running, command("serve", serve)):
        sub.add_argument("--brokers", type=_broker_kinds, default=brokers.KINDS, metavar="A,B")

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
        args = _parser().parse_args()
        return args.action(args) or 0
    except (LabError, FileNotFoundError) as error:
        print(f"lab: {error}", file=sys.stderr)
        return 1
