"""What our producer sends, run by a worker that has neither our package nor our extension."""

import json
import time
from dataclasses import replace
from pathlib import Path

import pytest

from lab import laravel, php
from lab.process import capture, wait_until

VISIBILITIES = ("public", "protected", "private", "readonly")
CLASSES = ("RecordJob", "RecordModelsJob")
RICH = r"""[
    'enum' => new Crossqueue\EnumCase('\App\Status', 'Paid'),
    'date' => new DateTimeImmutable('2030-01-02T03:04:05.000006-03:30'),
    'collection' => new Crossqueue\Collection(['a' => [new DateTime('1969-07-20T20:17:40Z')]]),
    'text' => "订单 \";} \0", 'big' => PHP_INT_MIN, 'floats' => [0.1 + 0.2, 1e300, -INF],
]"""
CARBON = "Illuminate\\Support\\Carbon"
EXPECTED = {
    "enum": ("App\\Status", {"name": "Paid", "value": "paid"}),
    "date": (CARBON, "2030-01-02T03:04:05.000006-03:30"),
    "collection": (
        "Illuminate\\Support\\Collection",
        {"a": [(CARBON, "1969-07-20T20:17:40.000000+00:00")]},
    ),
    "text": '订单 ";} \0',
    "big": -(2**63),
    "floats": [0.1 + 0.2, 1e300, float("-inf")],
}


def make_stock(inbox, config=None):
    """Leaves the app as it is without us, and gives back the one that has our producer."""
    ours = inbox.app
    settings = {"queue.default": "redis", "queue.connections.redis.queue": inbox.queue}
    settings |= {"logging.deprecations": "single", **(config or {})}
    inbox.app = replace(ours, crossqueue=False, config=settings)
    return ours


@pytest.fixture(scope="module", params=laravel.VERSIONS)
def worked(request, open_inbox):
    with open_inbox(request.param, "redis") as inbox:
        everywhere = ", ".join(f"'{name}' => {RICH}" for name in VISIBILITIES)
        jobs = [
            rf"Job::of('App\Jobs\{name}', ['tag' => '{name}', 'failTimes' => 2, {everywhere}],"
            "tries: 2, backoff: [0])"
            for name in CLASSES
        ]
        inbox.sent_at = time.time()
        inbox.dispatch(
            ", ".join(jobs)
            + r""",
            Job::of('App\Jobs\RecordModelsJob', ['tag' => 'models',
                'private' => new Crossqueue\ModelId('App\Models\User', 2),
                'public' => new Crossqueue\ModelId('App\Models\User', [2, 1], 'sqlite')]),
            Job::of('App\Jobs\RecordModelsJob', ['tag' => 'no model',
                'public' => new Crossqueue\ModelId('App\Models\User', 404)]),
            Job::of(' \App\Jobs\RecordJob ', ['$tag' => 'immutable', 'public' => new DateTime()],
                dateClass: 'Carbon\CarbonImmutable'),
            Job::of('App\Jobs\RecordJob', ['tag' => 'undeclared', 'nobodyDeclaredThis' => 1]),
            Job::of('App\Jobs\RecordJob', ['tag' => 'link 1'], chain: [
                Job::of('App\Jobs\RecordModelsJob', ['tag' => 'link 2', 'private' => '二'], chain: [
                    Job::of('App\Jobs\RecordJob', ['tag' => 'link 3'], delay: 1)]),
                Job::of('App\Jobs\RecordJob', ['tag' => 'link 4'])]),
            Job::of('App\Jobs\RoutedOrder', ['orderId' => 1, 'tag' => 'delayed', 'failTimes' => 0,
                'status' => new Crossqueue\EnumCase('App\Status', 'Open'), 'placedAt' => null],
                delay: 2.5),
            Job::handler('App\Jobs\RecordHandler@handle', ['tag' => 'handler', 'failTimes' => 2,
                'nested' => ['command' => 'reboot'], 'n' => 99999999999999], tries: 2)"""
        )
        # The app's default queue is another, so a chain must say where its later jobs go.
        make_stock(inbox, {"queue.connections.redis.queue": "unused"})
        queue = f"--queue={inbox.queue}"
        inbox.work_until(lambda: inbox.finished("link 4", "delayed", "handler", *CLASSES), queue)
        inbox.app.run("queue:retry", *(row["uuid"] for row in inbox.failures("failTimes")))
        inbox.drain(queue)
        yield inbox


@pytest.mark.parametrize("name", CLASSES)
def test_every_visibility_gets_its_value_at_every_attempt(worked, name, plain):
    assert worked.attempts(name) == [("threw", 1), ("threw", 2), ("ran", 1)]
    for run in worked.runs(name):
        assert plain(run["data"]) == dict.fromkeys(VISIBILITIES, EXPECTED)


def test_only_a_property_that_the_class_lacks_is_a_dynamic_one(worked):
    complaints = [line for line in worked.logs().splitlines() if "property App\\Jobs" in line]
    assert all("nobodyDeclaredThis" in line for line in complaints)
    # Lumen has no channel for deprecations.
    assert complaints or worked.app.version == "lumen"


def test_models_are_loaded_by_id(worked, plain):
    first, second = (
        ("App\\Models\\User", {"id": 1, "name": "first"}),
        ("App\\Models\\User", {"id": 2, "name": "second"}),
    )
    assert plain(worked.runs("models")[0]["data"]) == {
        "public": ("Illuminate\\Database\\Eloquent\\Collection", [second, first]),
        "private": second,
    }
    assert "ModelNotFoundException" in worked.failures("no model")[0]["exception"]


def test_names_may_be_typed_as_in_php_and_the_date_class_chosen(worked, plain):
    assert plain(worked.runs("immutable")[0]["data"])["public"][0] == "Carbon\\CarbonImmutable"


def test_a_chain_runs_in_order(worked, plain):
    links = [r["tag"] for r in worked.app.records(event="ran") if r["tag"].startswith("link")]
    assert links == ["link 1", "link 2", "link 3", "link 4"]
    assert plain(worked.runs("link 2")[0]["data"]) == {"private": "二"}


def test_a_delayed_job_is_never_early(worked):
    (started,) = worked.app.records(event="middleware", tag="delayed")
    assert started["at"] >= worked.sent_at + 2.5


def test_handler_data_survives_a_retry_and_queue_retry(worked, plain):
    sent = {"tag": "handler", "failTimes": 2, "nested": {"command": "reboot"}, "n": 10**14 - 1}
    assert [plain(run["data"]) for run in worked.runs("handler")] == [sent] * 3


@pytest.mark.parametrize(
    ("version", "cipher"),
    [("8", "AES-256-CBC"), ("10", "AES-128-GCM"), ("13", "AES-256-GCM"), ("lumen", "AES-128-CBC")],
)
@pytest.mark.parametrize("copies", [1, 20_001])
def test_an_encrypted_job_carries_bytes(open_inbox, version, cipher, copies):
    key = "k" * (16 if "128" in cipher else 32)
    with open_inbox(version, "redis") as inbox:
        secret = rf'new Crossqueue\Bytes(str_repeat("\xff\0", {copies}))'
        properties = f"['tag' => 'secret', 'private' => {secret}]"
        job = rf"Job::of('App\Jobs\SecretJob', {properties}, encrypted: true)"
        inbox.dispatch(job, f"appKey: '{key}', cipher: '{cipher}'")
        assert b"secret" not in inbox.redis.lindex(inbox.key(), 0)
        make_stock(inbox, {"app.key": key, "app.cipher": cipher})
        inbox.drain()
        assert inbox.runs("secret")[0]["data"]["items"]["private"]["hex"] == "ff00" * copies


def test_a_blocked_worker_is_woken(open_inbox):
    with open_inbox("10", "redis") as inbox:
        producer = make_stock(inbox, {"queue.connections.redis.block_for": 0})
        inbox.start()
        stock, inbox.app = inbox.app, producer
        wait_until(lambda: any(c["cmd"] == "blpop" for c in inbox.redis.client_list()), "BLPOP")
        inbox.dispatch(r"Job::of('App\Jobs\RecordJob', ['tag' => 'woken'])")
        assert wait_until(lambda: stock.records(event="ran", tag="woken"), "the job")


@pytest.mark.parametrize("broker", ["rabbitmq3", "rabbitmq4"])
def test_php_amqplib_finds_what_laravels_rabbitmq_driver_expects(open_inbox, broker):
    with open_inbox("10", broker) as inbox:
        ids = inbox.dispatch(r"""
            Job::of('App\Jobs\SendInvoice', ['orderId' => 1], backoff: [1, 5], priority: 2,
                headers: ['trace' => 'abc'], messageProperties: ['app_id' => 'shop']),
            Job::handler('App\Jobs\GatewayJob@handle', ['text' => '你好'], delay: 0.5)""")
        reader = Path(__file__).with_name("read_with_amqplib.php")
        command = [*php.command("8.2"), "-d", f"include_path={laravel.libraries('10')}", reader]
        now, later = json.loads(capture([*command, inbox.url, inbox.queue]))

    usual = {"content_type": "application/json", "delivery_mode": 2}
    assert (now["exchange"], now["routingKey"]) == ("", inbox.queue)
    assert now["properties"] == {**usual, "correlation_id": ids[0], "priority": 2, "app_id": "shop"}
    assert now["headers"] == {"trace": "abc", "laravel": {"attempts": 0}}
    assert now["payload"]["id"] == now["payload"]["uuid"] == ids[0]
    assert now["payload"]["data"]["commandName"] == r"App\Jobs\SendInvoice"
    assert now["payload"]["backoff"] == "1,5"
    assert later["properties"] == {**usual, "correlation_id": ids[1]}
    assert later["headers"]["x-first-death-queue"] == f"{inbox.queue}.delay.1000"
    assert later["payload"]["data"] == {"text": "你好"}
