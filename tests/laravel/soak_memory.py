"""A worker's memory stays flat over 100,000 jobs. `make soak` runs this; it is too long for CI."""

import json
import os

import pytest

JOBS = int(os.environ.get("SOAK_JOBS", "100000"))
BATCH = 1000


def message(number):
    # Keys and names vary, since anything that remembered them would grow.
    data = {"number": number, f"key_{number}": "文" * 200}
    return [
        {"job": r"App\Jobs\Weigh@call", "data": data},
        {"kind": f"weigh.{number}", **data},
        {"kind": f"weigh.{number}", "fail_once": number % 100 == 2, **data},
    ][number % 3]


@pytest.mark.timeout(3600)
@pytest.mark.parametrize("broker", ["redis", "rabbitmq4"])
def test_memory_is_flat(open_inbox, broker):
    with open_inbox("10", broker) as inbox:
        inbox.configure(
            {
                "crossqueue.routes": {"weigh.*": r"App\Jobs\Weigh"},
                "crossqueue.allow": [r"App\Jobs\Weigh@call"],
                "crossqueue.queues": {inbox.queue: {"route_by": "json:kind"}},
                "test.quiet": True,
            }
        )
        for first in range(0, JOBS, BATCH):
            inbox.send(*map(message, range(first, first + BATCH)))
        inbox.drain("--quiet", "--tries=2")
        samples = inbox.app.records(event="weighed")
        assert len(samples) == JOBS // BATCH
        assert inbox.failures() == []

    warm, last = samples[len(samples) // 10], samples[-1]
    print(f"\n{broker}: after a tenth {json.dumps(warm)}, at the end {json.dumps(last)}")
    assert last["php"] - warm["php"] < 256 << 10
    assert last["resident"] - warm["resident"] < 2 << 20
