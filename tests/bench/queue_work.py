"""Times `queue:work` on empty jobs, with our driver and with Laravel's own Redis driver."""

import os
import statistics
import tempfile
import uuid
from pathlib import Path

from lab import laravel

JOBS = 3000
ROUNDS = 5
REDIS = os.environ["LAB_REDIS_URL"]
CONNECTIONS = {"ours": REDIS, "rabbitmq": os.environ["LAB_RABBITMQ4_URL"]}
MODES = {"`--quiet`, array cache": ("array", "--quiet"), "Default output, Redis cache": ("redis",)}


def rate(app, connection, options):
    app.evaluate(
        f"foreach (range(0, {JOBS}) as $n) {{ app('queue')->connection('{connection}')"
        f"->push(new App\\Jobs\\Nothing($n % {JOBS} === 0)); }} return true;"
    )
    app.run("queue:work", connection, "--stop-when-empty", "--sleep=0", *options)
    times = app.state / "times"
    first, last = map(int, times.read_text().split())
    times.unlink()
    return JOBS * 1e9 / (last - first)


print("\n| `queue:work`, empty job | Stock Redis driver | Ours on Redis | Ours on RabbitMQ |")
print("|---|--:|--:|--:|")
for mode, (cache, *options) in MODES.items():
    name = uuid.uuid4().hex
    config = {"cache.default": cache, f"cache.stores.{cache}": {"driver": cache}}
    config["cache.stores.redis"] = {"driver": "redis", "connection": "default"}
    for connection, url in CONNECTIONS.items():
        ours = {"driver": "crossqueue", "url": url, "queue": name}
        config[f"queue.connections.{connection}"] = ours
    with tempfile.TemporaryDirectory() as state:
        classes = [Path(__file__).parent / "app"]
        app = laravel.App("10", Path(state), REDIS, f"{name}-", config, True, classes)
        rounds = [[rate(app, c, options) for c in ("redis", *CONNECTIONS)] for _ in range(ROUNDS)]
    stock, *rates = (statistics.median(column) for column in zip(*rounds, strict=True))
    cells = " | ".join(f"{ours:,.0f}/s, {ours / stock:.1f}x" for ours in rates)
    print(f"| {mode} | {stock:,.0f}/s | {cells} |")
