"""A stand-in for Azure Service Bus, in a network namespace that has only loopback.

Nothing in there can reach Azure, or even look up one of its names, whatever an SDK tries.
"""

import fcntl
import os
import socket
import struct
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lab import LAB, ROOT, LabError, brokers
from lab.components import install
from lab.process import become, spawn, wait_until

COMPONENTS = ("redis", "certificates", "celery5.7", "celery5.3", "servicebus", "rhea")
SET_INTERFACE_FLAGS, INTERFACE_UP = 0x8914, 1


def isolate() -> None:
    """Installs what is needed, then runs this lab command again in a new namespace."""
    if os.environ.get("LAB_NAMESPACE") != str(os.getpid()):
        for component in COMPONENTS:
            install(component)
        # The brokers and proxies that these name are out of reach in there.
        for name in list(os.environ):
            if name.lower().endswith("_proxy") or (name.startswith("LAB_") and "_URL" in name):
                del os.environ[name]
        user = [] if os.geteuid() == 0 else ["--map-root-user"]
        again = [sys.executable, str(LAB), *sys.argv[1:]]
        become(["unshare", "--net", *user, *again], {"LAB_NAMESPACE": str(os.getpid())})
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise LabError("the new network namespace has interfaces besides loopback")
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", INTERFACE_UP))


@contextmanager
def serving() -> Iterator[dict[str, str]]:
    """Runs the stand-in and a Redis, and gives the variables that lead to them."""
    certificates, sdk = install("certificates"), install("servicebus")
    command: list[str | Path] = ["node", ROOT / "tests/servicebus/stand-in/main.js", certificates]
    with brokers.shared(["redis"]) as variables, tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        server = spawn(command, log, {"NODE_PATH": str(install("rhea") / "node_modules")})
        try:
            wait_until(lambda: "ready" in log.read_text() or server.poll(), "the stand-in")
            if server.poll() is None:
                yield {
                    **variables,
                    "LAB_SERVICEBUS_CONNECTION_STRING": "Endpoint=sb://localhost"
                    ";SharedAccessKeyName=lab;SharedAccessKey=lab-key",
                    # kombu adds Azure's domain to a host unless it ends in `.net`.
                    "LAB_SERVICEBUS_URL": "azureservicebus://lab:lab-key@localhost:8443/x.net",
                    "LAB_SERVICEBUS_CONTROL_URL": "http://127.0.0.1:8080",
                    "PYTHONPATH": str(sdk),
                    "REQUESTS_CA_BUNDLE": str(certificates / "ca.pem"),
                    "JAVA_TOOL_OPTIONS": f"-Djavax.net.ssl.trustStore={sdk}/trusted.jks",
                }
            if server.poll() is not None:
                raise LabError(f"the Service Bus stand-in exited:\n{log.read_text()[-4000:]}")
        finally:
            server.kill()
            server.wait()
