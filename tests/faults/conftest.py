"""Producers in Java, PHP and C, a relay to break, and Redis under a Sentinel."""

import json
from contextlib import closing
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import redis

from faults.producer import SECRET, Producer
from faults.proxy import Proxy
from lab import brokers, php
from lab.components import install
from lab.process import capture, wait_until

HERE = Path(__file__).parent
# With the heap resident from the start, whatever the process gains is native memory.
JVM = ["-Xms128m", "-Xmx128m", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
JVM += ["-Xcheck:jni", "--enable-native-access=ALL-UNNAMED"]


@pytest.fixture(scope="session")
def program(request, tmp_path_factory):
    """`program(language)`: the start of its producer's command, built on first use."""
    folder = tmp_path_factory.mktemp("producers")

    @cache
    def class_path():
        classes = request.getfixturevalue("java_classes")
        capture(["javac", "--release=17", "-cp", classes, "-d", folder, HERE / "Producer.java"])
        return f"{classes}:{folder}"

    def build(language):
        if language == "php":
            request.getfixturevalue("extension")("8.2")
            traces = ["-dzend.exception_ignore_args=0", "-dzend.exception_string_param_max_len=99"]
            return [*php.command("8.2", crossqueue=True), *traces, HERE / "producer.php"]
        if language == "c":
            prefix = request.getfixturevalue("installed")
            library = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
            output = ["-lcrossqueue", "-o", folder / "c"]
            capture(["cc", "-Wall", "-Wextra", "-Werror", HERE / "producer.c", *library, *output])
            return [folder / "c"]
        java = install("java25") / "bin/java" if language == "java25" else "java"
        return [java, *JVM, "-cp", class_path(), "Producer"]

    return cache(build)


@pytest.fixture
def producer(program, cleanup, tmp_path_factory, name):
    """`producer(language, broker, env=, **options)`: a running `Producer`, by default on `name`."""

    def start(language, broker, env=None, queue=name, **options):
        options = {"broker": broker, "timeout": 120, **options}
        if language.startswith("java"):
            arguments = [f"{key}={value}" for key, value in {**options, "queue": queue}.items()]
        elif language == "php":
            settings = {"queueSettings": {"quorum": True}} if options.pop("quorum", False) else {}
            arguments = [json.dumps({**options, **settings, "queue": queue})]
        else:
            options["defaultQueue"] = queue
            arguments = [json.dumps(options), json.dumps({**options, "prefix": ""})]
        command, folder = [*program(language), *arguments], tmp_path_factory.mktemp(language)
        return cleanup.enter_context(closing(Producer(command, folder, env or {})))

    return start


@pytest.fixture
def proxy(cleanup):
    return cleanup.enter_context(closing(Proxy()))


@pytest.fixture
def replicate(cleanup, private_broker):
    """`replicate(tls=)`: a Redis master with two replicas, and a Sentinel that has a password and
    knows them all. With `tls` they go by the name in their certificate, and want one of clients."""

    def start(tls=False):
        host, offset, common = "127.0.0.1", 0, []
        if tls:
            host, offset = "localhost", 1
            common = ["tls-replication yes", "tls-auth-clients yes"]
            common += [f"tls-ca-cert-file {install('certificates')}/ca.pem"]
        node = [*common, "repl-diskless-sync-delay 0", f"replica-announce-ip {host}"]
        master = private_broker("redis", *node)
        place = f"{host} {master.port + offset}"
        for _ in range(2):
            private_broker("redis", *node, f"replicaof {place}")
        with redis.from_url(master.url) as client:
            wait_until(lambda: str(client.info("replication")).count("online") == 2, "the replicas")
        watch = ["resolve-hostnames yes", "announce-hostnames yes"] if tls else []
        watch += [f"monitor shop {place} 1", "down-after-milliseconds shop 1000"]
        watch += ["failover-timeout shop 10000", "parallel-syncs shop 2"]
        lines = [*common, f"requirepass {SECRET}", *(f"sentinel {line}" for line in watch)]
        sentinel = cleanup.enter_context(closing(brokers.Sentinel(lines)))
        sentinel.start()
        client = cleanup.enter_context(redis.Redis("127.0.0.1", sentinel.port, password=SECRET))

        def linked():
            return [replica["master-link-status"] for replica in client.sentinel_slaves("shop")]

        def master_url():
            return f"redis://127.0.0.1:{client.sentinel_master('shop')['port'] - offset}/0"

        wait_until(lambda: linked() == ["ok", "ok"], "the Sentinel to find the replicas")
        return SimpleNamespace(
            master=master,
            master_url=master_url,
            sentinel=client,
            url=f"sentinel://{host}:{sentinel.port + offset}" + ("?ssl=true" if tls else ""),
            options={"masterName": "shop", "sentinelPassword": SECRET},
        )

    return start


@pytest.fixture
def replicated(replicate):
    return replicate()
