"""Times `queue:work` on empty jobs with our driver, beside Laravel's own and one on php-amqplib."""

import json
import os
import statistics
import tempfile
import uuid
from pathlib import Path

from lab import laravel

JOBS = 3000
ROUNDS = 5
REDIS = os.environ["LAB_REDIS_URL"]
RABBITMQ = os.environ["LAB_RABBITMQ4_URL"]
CONNECTIONS = {
    "ours": {"driver": "crossqueue", "url": REDIS},
    "amqplib": {"driver": "amqplib", "url": RABBITMQ},
    "rabbitmq": {"driver": "crossqueue", "url": RABBITMQ},
}
MODES = {"`--quiet`, array cache": ("array", "--quiet"), "Default output, Redis cache": ("redis",)}


class App(laravel.App):
    def environment(self):
        variables = super().environment()
        providers = [*json.loads(variables["LAB_LARAVEL_PROVIDERS"]), r"App\Amqplib\GetProvider"]
        return {**variables, "LAB_LARAVEL_PROVIDERS": json.dumps(providers)}


def install(state, cache):
    name = uuid.uuid4().hex
    config = {"cache.default": cache, f"cache.stores.{cache}": {"driver": cache}}
    config["cache.stores.redis"] = {"driver": "redis", "connection": "default"}
    for connection, settings in CONNECTIONS.items():
        config[f"queue.connections.{connection}"] = {**settings, "queue": f"{name}-{connection}"}
    return App("10", Path(state), REDIS, f"{name}-", config, True, [Path(__file__).parent / "app"])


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


def main():
    print("\n| `queue:work`, empty job | Stock on Redis | Ours | php-amqplib on RabbitMQ | Ours |")
    print("|---|--:|--:|--:|--:|")
    for mode, (cache, *options) in MODES.items():
        with tempfile.TemporaryDirectory() as state:
            app = install(state, cache)
            rounds = [
                [rate(app, c, options) for c in ("redis", *CONNECTIONS)] for _ in range(ROUNDS)
            ]
        rates = [statistics.median(column) for column in zip(*rounds, strict=True)]
        pairs = (rates[:2], rates[2:])
        cells = (f"{peer:,.0f}/s | {ours:,.0f}/s, {ours / peer:.1f}x" for peer, ours in pairs)
        print(f"| {mode} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
