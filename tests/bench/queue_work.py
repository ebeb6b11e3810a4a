"""Times `queue:work` on empty jobs with our driver, beside Laravel's own and one on php-amqplib."""

import json
import os
import statistics
import tempfile
import uuid
from pathlib import Path

from lab import laravel

JOBS = 3000
ROUNDS = 9
REDIS = os.environ["LAB_REDIS_URL"]
RABBITMQ = os.environ["LAB_RABBITMQ4_URL"]
CONNECTIONS = {
    "ours": {"driver": "crossqueue", "url": REDIS},
    "amqplib": {"driver": "amqplib", "url": RABBITMQ},
    "rabbitmq": {"driver": "crossqueue", "url": RABBITMQ},
    "bare": {"driver": "amqplib", "url": RABBITMQ, "bare": True},
}
# The bare driver cannot push, so it takes what another one did.
FILLED_BY = {"bare": "amqplib"}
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
        queue = f"{name}-{FILLED_BY.get(connection, connection)}"
        config[f"queue.connections.{connection}"] = {**settings, "queue": queue}
    return App("10", Path(state), REDIS, f"{name}-", config, True, [Path(__file__).parent / "app"])


def rate(app, connection, options):
    filler = FILLED_BY.get(connection, connection)
    app.evaluate(
        f"foreach (range(0, {JOBS}) as $n) {{ app('queue')->connection('{filler}')"
        f"->push(new App\\Jobs\\Nothing($n % {JOBS} === 0)); }} return true;"
    )
    app.run("queue:work", connection, "--stop-when-empty", "--sleep=0", *options)
    times = app.state / "times"
    first, last = map(int, times.read_text().split())
    times.unlink()
    return JOBS * 1e9 / (last - first)


def beside(own, peer):
    """The machine's speed drifts, so it divides within a round."""
    ratio = statistics.median(ours / theirs for ours, theirs in zip(own, peer, strict=True))
    return f"{statistics.median(own):,.0f}/s, {ratio:.2f}x"


def main():
    rivals = "Stock on Redis | Ours | php-amqplib on RabbitMQ | Ours | A bare socket"
    print(f"\n| `queue:work`, empty job | {rivals} |\n|---|--:|--:|--:|--:|--:|")
    for mode, (cache, *options) in MODES.items():
        with tempfile.TemporaryDirectory() as state:
            app = install(state, cache)
            rounds = [
                [rate(app, c, options) for c in ("redis", *CONNECTIONS)] for _ in range(ROUNDS)
            ]
        rates, cells = list(zip(*rounds, strict=True)), []
        for peer, *others in (rates[:2], rates[2:]):
            cells += [f"{statistics.median(peer):,.0f}/s", *(beside(own, peer) for own in others)]
        print(f"| {mode} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
