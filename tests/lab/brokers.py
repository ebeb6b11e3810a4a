"""Throwaway Redis and RabbitMQ servers on loopback."""

import os
import random
import shutil
import signal
import socket
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

from lab import HOME, LAB, LabError
from lab.components import install
from lab.process import capture, spawn, wait_until

KINDS = ("redis", "rabbitmq3", "rabbitmq4")
RUNNING = HOME / "running"
# A broker owns a block of ports: plain, TLS, Erlang's port mapper, Erlang's distribution.
BLOCK = 4
FIRST_NODE = "lab@localhost"


class Broker(ABC):
    """One server, which keeps its ports and data across restarts until it is closed."""

    url: str
    tls_url: str

    def __init__(self, kind: str) -> None:
        install(kind)
        self.kind = kind
        self.certificates = install("certificates")
        self.port = _reserve_ports()
        self.folder = RUNNING / str(self.port)
        self.log = self.folder / "log"
        self._server: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _spawn(self) -> subprocess.Popen[bytes]: ...

    @abstractmethod
    def _answers(self) -> bool: ...

    def launch(self) -> None:
        """Starts the server without waiting, so that several can boot together."""
        if self._server is None:
            self._server = self._spawn()

    def start(self) -> None:
        """Starts the server and waits until it takes clients."""
        self.launch()
        wait_until(self._ready, f"{self.kind} to start", seconds=400)

    def stop(self) -> None:
        """Shuts down cleanly."""
        self._end(signal.SIGTERM)

    def kill(self) -> None:
        """Ends the server as a crash would."""
        self._end(signal.SIGKILL)

    def restart(self) -> None:
        self.stop()
        self.start()

    def pause(self) -> None:
        """Freezes the server. Its connections stay open and silent."""
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def close(self) -> None:
        """Ends the server and deletes its data."""
        self.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _ready(self) -> bool:
        if self._server is None or self._server.poll() is not None:
            self._server = None
            raise LabError(f"{self.kind} exited:\n{self.log.read_text()[-4000:]}")
        try:
            return self._answers()
        except OSError:
            return False

    def _reply(self, greeting: bytes) -> bytes:
        with socket.create_connection(("127.0.0.1", self.port), timeout=10) as connection:
            connection.sendall(greeting)
            return connection.recv(64)

    def _signal(self, number: signal.Signals) -> None:
        if self._server is not None:
            self._server.send_signal(number)

    def _end(self, number: signal.Signals) -> None:
        self._signal(number)
        self.resume()
        if self._server is not None:
            self._server.wait()
            self._server = None


class Redis(Broker):
    """Debian's Redis. `config` holds lines of redis.conf."""

    def __init__(self, config: Sequence[str]) -> None:
        super().__init__("redis")
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.tls_url = f"rediss://localhost:{self.port + 1}/0"
        lines = [
            "bind 127.0.0.1",
            f"port {self.port}",
            f"tls-port {self.port + 1}",
            f'tls-cert-file "{self.certificates}/server.pem"',
            f'tls-key-file "{self.certificates}/server.key"',
            "tls-auth-clients no",
            'save ""',
            *config,
        ]
        (self.folder / "redis.conf").write_text("\n".join(lines) + "\n")

    def _spawn(self) -> subprocess.Popen[bytes]:
        return spawn(["redis-server", self.folder / "redis.conf"], self.log)

    def _answers(self) -> bool:
        return self._reply(b"PING\r\n").startswith((b"+PONG", b"-NOAUTH"))


class Sentinel(Redis):
    """A Redis Sentinel. `config` holds lines of sentinel.conf."""

    def _spawn(self) -> subprocess.Popen[bytes]:
        return spawn(["redis-server", self.folder / "redis.conf", "--sentinel"], self.log)


class ClusterNode(Redis):
    """A node for a Redis Cluster, with no slots yet."""

    def __init__(self) -> None:
        super().__init__(["cluster-enabled yes"])
        self.bus_port = self.port + 2
        with (self.folder / "redis.conf").open("a") as config:
            config.write(f"cluster-port {self.bus_port}\n")


class RabbitMq(Broker):
    """A RabbitMQ node. `config` holds lines of rabbitmq.conf.

    It has a port mapper of its own, unless it `joins` the cluster of a node that is running.
    """

    def __init__(self, kind: str, config: Sequence[str], joins: Broker | None = None) -> None:
        super().__init__(kind)
        self.url = f"amqp://guest:guest@127.0.0.1:{self.port}"
        self.tls_url = f"amqps://guest:guest@localhost:{self.port + 1}"
        lines = [
            f"listeners.tcp.1 = 127.0.0.1:{self.port}",
            f"listeners.ssl.1 = 127.0.0.1:{self.port + 1}",
            f"ssl_options.cacertfile = {self.certificates}/ca.pem",
            f"ssl_options.certfile = {self.certificates}/server.pem",
            f"ssl_options.keyfile = {self.certificates}/server.key",
            "ssl_options.verify = verify_none",
            *config,
        ]
        if joins:
            (self.folder / "joins").write_text(str(joins.port))
            lines.append(f"cluster_formation.classic_config.nodes.1 = {FIRST_NODE}")
        (self.folder / "rabbitmq.conf").write_text("\n".join(lines) + "\n")
        (self.folder / "kind").write_text(kind)
        self._env = _node_environment(kind, self.port)
        # Erlang would start a port mapper that outlives the node.
        self._port_mapper = None if joins else spawn(["epmd"], self.log, self._env)
        self.node = self._env["RABBITMQ_NODENAME"]

    def enable(self, plugin: str) -> None:
        """Makes this its one plugin, from its next start."""
        (self.folder / "enabled_plugins").write_text(f"[{plugin}].\n")

    def close(self) -> None:
        if self._port_mapper:
            self._port_mapper.kill()
            self._port_mapper.wait()
        super().close()

    def _spawn(self) -> subprocess.Popen[bytes]:
        port = int(self._env["ERL_EPMD_PORT"])
        wait_until(lambda: not _is_free(port), "Erlang's port mapper to start")
        return spawn(["rabbitmq-server"], self.log, self._env)

    def _answers(self) -> bool:
        return self._reply(b"AMQP\0\0\x09\x01") != b"" and not _is_free(self.port + 1)


def create(kind: str, config: Sequence[str] = (), *, durable: bool = True) -> Broker:
    """A broker that is not started yet. Unless `durable`, Redis writes nothing to disk."""
    if kind == "redis":
        return Redis(["appendonly yes", *config] if durable else config)
    return RabbitMq(kind, config)


@contextmanager
def shared(kinds: Sequence[str]) -> Iterator[dict[str, str]]:
    """Starts each broker that the environment does not name yet, and gives the variables."""
    variables = {name: value for name, value in os.environ.items() if name.startswith("LAB_")}
    with ExitStack() as cleanup:
        started = []
        for kind in kinds:
            if f"LAB_{kind.upper()}_URL" not in variables:
                broker = create(kind, durable=False)
                cleanup.callback(broker.close)
                broker.launch()
                started.append(broker)
        for broker in started:
            broker.start()
            variables[f"LAB_{broker.kind.upper()}_URL"] = broker.url
            variables[f"LAB_{broker.kind.upper()}_TLS_URL"] = broker.tls_url
            variables["LAB_CA_FILE"] = str(broker.certificates / "ca.pem")
        yield {**variables, "LAB": str(LAB)}


def rabbitmqctl(url: str, *arguments: str) -> str:
    """Runs rabbitmqctl on the lab's node at `url`, and returns what it printed."""
    port = (urlsplit(url).port or 0) // BLOCK * BLOCK
    kind = RUNNING / str(port) / "kind"
    if not kind.exists():
        raise LabError("that URL does not name a RabbitMQ node which the lab is running")
    return capture(["rabbitmqctl", *arguments], _node_environment(kind.read_text(), port))


def _node_environment(kind: str, port: int) -> dict[str, str]:
    folder, prefix = RUNNING / str(port), install(kind)
    # The nodes of a cluster share the first one's port mapper, and the cookie in its home.
    first = int((folder / "joins").read_text()) if (folder / "joins").exists() else port
    # These folders hold the real scripts; the ones on the PATH switch to a system user.
    scripts = f"{prefix}/lib/rabbitmq/sbin:{prefix}/bin"
    if kind == "rabbitmq3":
        scripts = "/usr/lib/rabbitmq/bin"
    return {
        "PATH": f"{scripts}:{os.environ['PATH']}",
        "HOME": str(RUNNING / str(first)),
        "LC_ALL": "C.UTF-8",
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": str(first + 2),
        "ERL_AFLAGS": "+S 2:2 +SDcpu 1 +sbwt none +sbwtdcpu none +sbwtdio none"
        " -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
        "RABBITMQ_NODENAME": FIRST_NODE if port == first else f"lab{port}@localhost",
        "RABBITMQ_DIST_PORT": str(port + 3),
        "RABBITMQ_SCHEDULER_BIND_TYPE": "u",
        "RABBITMQ_CONF_ENV_FILE": str(folder / "rabbitmq-env.conf"),
        "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
        "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "advanced.config"),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "enabled_plugins"),
        "RABBITMQ_MNESIA_BASE": str(folder / "data"),
        "RABBITMQ_LOG_BASE": str(folder),
        "RABBITMQ_LOGS": "-",
        # Makes the script exec the VM, so that the process we hold is the server.
        "RUNNING_UNDER_SYSTEMD": "true",
    }


def _reserve_ports() -> int:
    """Picks a block below the ephemeral range, where no client can take it during a restart."""
    while True:
        port = random.randrange(12000, 32000, BLOCK)
        if all(_is_free(port + offset) for offset in range(BLOCK)):
            try:
                (RUNNING / str(port)).mkdir(parents=True)
            except FileExistsError:
                continue
            return port


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0
