"""What Crossqueue costs a process that starts, and one that is idle.

Arguments: the PHP extension, then the command that runs a class of the Java benchmarks.
"""

import ctypes
import os
import statistics
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack

from redis import Redis
from rounds import in_turn, shown, timed

from lab import php

# Longer than the default heartbeat.
IDLE_SECONDS = 16
REDIS = os.environ["LAB_REDIS_URL"]
BROKERS = [REDIS, os.environ["LAB_RABBITMQ4_URL"]]
PHP = php.command("8.2")
PHP_WITH_OURS = [*PHP, "-d", f"extension={sys.argv[1]}"]
JAVA = [*sys.argv[2:], "bench.Fresh"]
QUEUE = f"bench-{uuid.uuid4()}"


def start(command):
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def first_send(way):
    begun = time.perf_counter_ns()
    with start([*JAVA, way, QUEUE, REDIS]) as java:
        assert java.stdout.readline() == "ready\n"
        elapsed = time.perf_counter_ns() - begun
    assert len(Redis.from_url(REDIS).lpop(QUEUE, 2) or []) == (way != "nothing")
    return elapsed


def php_run(command, expected):
    script = ["-r", "echo (int) extension_loaded('crossqueue');"]
    return lambda: timed([*command, *script], lambda output: output == expected)


def processor_time(process):
    clock = ctypes.c_int()
    assert ctypes.CDLL(None).clock_getcpuclockid(process.pid, ctypes.byref(clock)) == 0
    return time.clock_gettime_ns(clock.value)


def idle_costs(*commands):
    """Processor time a second, of programs that run side by side until their input closes."""
    with ExitStack() as stack:
        processes = [stack.enter_context(start(command)) for command in commands]
        assert all(process.stdout.readline() == "ready\n" for process in processes)
        # Lets the JVM's compiler finish with the start.
        time.sleep(2)
        before = [processor_time(process) for process in processes]
        time.sleep(IDLE_SECONDS)
        assert all(process.poll() is None for process in processes)
        used = [processor_time(p) - old for p, old in zip(processes, before, strict=True)]
    return [total / IDLE_SECONDS for total in used]


def row(work, ours, without):
    """Takes each side's rounds. The machine's speed drifts, so it subtracts within a round."""
    more = [own - other for own, other in zip(ours, without, strict=True)]
    cells = " | ".join(shown(statistics.median(rounds)) for rounds in (ours, without, more))
    print(f"| {work} | {cells} |", flush=True)


print("\n| Starting and idling | With Crossqueue | Without | More |\n|---|--:|--:|--:|")
ours, bare, by_hand = in_turn(*(lambda w=w: first_send(w) for w in ("send", "nothing", "jedis")))
row("From launching a JVM to its first stored task; without: an empty `main`", ours, bare)
row("The same; without: Jackson and Jedis", ours, by_hand)
row("Running PHP", *in_turn(php_run(PHP_WITH_OURS, "1"), php_run(PHP, "0"), rounds=51))
java, bare_java, idle_php, bare_php = idle_costs(
    [*JAVA, "idle", f"{QUEUE}-java", *BROKERS],
    [*JAVA, "nothing", QUEUE],
    [*PHP_WITH_OURS, "idle.php", f"{QUEUE}-php", *BROKERS],
    [*PHP, "idle.php", QUEUE],
)
row("CPU a second of an idle JVM", [java], [bare_java])
row("CPU a second of an idle PHP", [idle_php], [bare_php])
