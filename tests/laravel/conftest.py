"""A Laravel app with a `crossqueue` connection, and producers that know nothing of Laravel."""

import json
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from subprocess import TimeoutExpired

import pika
import pytest
import redis

from lab import laravel
from lab.process import spawn, wait_until

CLASSES = Path(__file__).parent / "app"
MIRROR = r"App\Jobs\Gateway\Mirror@handle"
RULES = {
    "routes": {
        "orders.import": r"App\Jobs\RoutedOrder",
        "misbehave": r"App\Jobs\Misbehave",
        "stumble": r"App\Jobs\Stumble",
        "mirror.*": MIRROR,
    },
    "allow": [r"App\Jobs\Gateway\*@handle", r"App\Jobs\RecordHandler@handle"],
}
RABBITMQ_OF = {"8": "rabbitmq3", "10": "rabbitmq4", "13": "rabbitmq4", "lumen": "rabbitmq3"}
EVERY_SETUP = [(v, b) for v in laravel.VERSIONS for b in ("redis", RABBITMQ_OF[v])]


class App(laravel.App):
    def environment(self):
        variables = super().environment()
        providers = [*json.loads(variables["LAB_LARAVEL_PROVIDERS"]), r"App\EventsProvider"]
        return {**variables, "LAB_LARAVEL_PROVIDERS": json.dumps(providers)}


class Inbox:
    """An app whose default connection, `inbox`, is ours. No other test uses its `queue`."""

    mirror = MIRROR

    def __init__(self, version, url, redis_url, state, stack):
        self.url, self.stack, self.on_redis = url, stack, url.startswith("redis")
        self.queue = f"t{uuid.uuid4().hex[:12]}"
        self.redis = stack.enter_context(redis.Redis.from_url(redis_url))
        connection = {"driver": "crossqueue", "url": url, "queue": self.queue, "retry_after": 1}
        config = {"queue.default": "inbox", "queue.connections.inbox": connection}
        self.app = App(version, state, redis_url, f"{self.queue}-", config, True, [CLASSES])
        self.configure({f"crossqueue.{key}": value for key, value in RULES.items()})

    def configure(self, config):
        self.app = replace(self.app, config={**self.app.config, **config})

    @contextmanager
    def channel(self, confirmed=True):
        with pika.BlockingConnection(pika.URLParameters(self.url)) as connection:
            channel = connection.channel()
            if confirmed:
                channel.confirm_delivery()
            yield channel

    def key(self, queue=None):
        return f"{self.app.prefix}queues:{queue or self.queue}"

    def send(self, *bodies, queue=None, exchange="", routing_key=None, **properties):
        """Publishes bytes as they are, and anything else as JSON."""
        encoded = [b if isinstance(b, bytes) else json.dumps(b).encode() for b in bodies]
        if self.on_redis:
            self.redis.rpush(self.key(queue), *encoded)
            return
        # pika waits for each confirmation, which is too slow for the soak test's batches.
        with self.channel(confirmed=len(bodies) < 100) as channel:
            if not exchange and routing_key is None:
                channel.queue_declare(queue or self.queue, durable=True)
            for body in encoded:
                sent = pika.BasicProperties(delivery_mode=2, **properties)
                key = routing_key or queue or self.queue
                channel.basic_publish(exchange, key, body, sent, mandatory=True)

    def dispatch(self, jobs, options=""):
        """Sends `Job`s, written in PHP, with our own producer, and gives their ids."""
        settings = f"'{self.url}', prefix: '{self.app.prefix}', defaultQueue: '{self.queue}'"
        return self.app.evaluate(
            f"use Crossqueue\\Job; $client = new Crossqueue\\Laravel({settings}, {options});"
            f"return array_map($client->dispatch(...), [{jobs}]);"
        )

    def start(self, *arguments):
        log = self.app.state / f"worker-{uuid.uuid4().hex[:6]}.log"
        command = [*self.app.artisan(), "queue:work", "--sleep=0.05", *arguments]
        worker = spawn(command, log, self.app.environment())
        self.stack.callback(worker.wait)
        self.stack.callback(worker.kill)
        return worker

    def drain(self, *arguments):
        return self.app.run("queue:work", "--stop-when-empty", "--sleep=0", *arguments)

    def work_until(self, condition, *arguments):
        """Keeps a worker running, as a supervisor does, and stops it with SIGTERM."""
        workers = [self.start(*arguments)]

        def supervise():
            if workers[-1].poll() is not None:
                assert len(workers) < 20, self.logs()
                workers.append(self.start(*arguments))
            return condition()

        try:
            wait_until(supervise, "the worker", seconds=150)
        except Exception as error:
            error.add_note(self.logs())
            raise
        workers[-1].terminate()
        try:
            workers[-1].wait(20)
        except TimeoutExpired:
            # PHP drops a signal that comes while an exception unwinds, as those of failing jobs do.
            workers[-1].terminate()
            workers[-1].wait(40)
        return len(workers)

    def logs(self):
        text = "".join(log.read_text(errors="replace") for log in self.app.state.glob("*.log"))
        return "\n".join(line[:400] for line in text.splitlines() if not line.startswith("#"))

    def size(self, queue=None):
        return self.app.evaluate(f"return app('queue')->size('{queue or self.queue}');")

    def runs(self, tag):
        return [r for r in self.app.records(tag=tag) if r["event"] in ("ran", "threw")]

    def attempts(self, tag):
        return [(run["event"], run["attempt"]) for run in self.runs(tag)]

    def finished(self, *tags):
        return {r["tag"] for r in self.app.records() if r["event"] in ("ran", "failed")} >= {*tags}

    def failures(self, containing=""):
        rows = self.app.query("select * from failed_jobs order by id")
        return [row for row in rows if containing in row["payload"]]


@pytest.fixture(scope="session")
def open_inbox(url_of, redis_url, extension, tmp_path_factory):
    @contextmanager
    def open_one(version, broker):
        extension(laravel.PHP_VERSIONS[version])
        url = broker if "://" in broker else url_of(broker)
        with ExitStack() as stack:
            yield Inbox(version, url, redis_url, tmp_path_factory.mktemp("app"), stack)

    return open_one


@pytest.fixture(params=EVERY_SETUP, ids="-".join)
def inbox(request, open_inbox):
    """A test's own app, on each version and broker."""
    with open_inbox(*request.param) as opened:
        yield opened


@pytest.fixture(scope="module", params=EVERY_SETUP, ids="-".join)
def shared_inbox(request, open_inbox):
    """As `inbox`, for a module that sends all its messages through one worker."""
    with open_inbox(*request.param) as opened:
        yield opened


@pytest.fixture(scope="session")
def plain():
    """Turns what the recorder wrote back into a value. An object is `(class, contents)`."""

    def read(described):
        kind = described["type"]
        if "items" in described:
            items = described["items"]
            is_list = isinstance(items, list)
            value = [*map(read, items)] if is_list else {k: read(v) for k, v in items.items()}
            return value if kind == "array" else (kind, value)
        if "iso" in described:
            return kind, described["iso"]
        if kind == "string":
            return bytes.fromhex(described["hex"]).decode(errors="surrogateescape")
        return float(described["repr"]) if kind == "float" else json.loads(described["repr"])

    return read
