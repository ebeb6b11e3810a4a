"""Runs rivals in turn and prints Markdown. Times are in nanoseconds."""

import statistics
import subprocess
import time


def in_turn(*rivals, rounds=5):
    """What each rival gives in each round, after one to warm up."""
    figures = [[rival() for rival in rivals] for _ in range(1 + rounds)]
    return list(zip(*figures[1:], strict=True))


def medians(*rivals, rounds=5):
    return [statistics.median(own) for own in in_turn(*rivals, rounds=rounds)]


def timed(command, check):
    """The time of a whole program, whose output `check` must accept."""
    start = time.perf_counter_ns()
    output = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    elapsed = time.perf_counter_ns() - start
    assert check(output), output
    return elapsed


def shown(time):
    return f"{time / 1e3:.2f} µs" if abs(time) < 1e6 else f"{time / 1e6:,.2f} ms"


def begin(title):
    print(f"\n| {title} | Crossqueue | Peer | The peer's | Ratio |\n|---|--:|---|--:|--:|")


def row(work, ours, theirs=None, peer=""):
    """A ratio over 1 is in Crossqueue's favour."""
    rest = f"{peer} | {shown(theirs)} | {theirs / ours:.2f}x" if theirs else "| |"
    print(f"| {work} | {shown(ours)} | {rest} |", flush=True)
