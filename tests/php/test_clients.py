"""PHP against real brokers and stock workers."""

from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pika
import pytest

from lab import laravel
from lab.process import wait_until

HERE = Path(__file__).parent
on_both_brokers = pytest.mark.parametrize("kind", ["redis", "rabbitmq4"])


def settings_of(worker):
    return {"broker": worker.broker, "backend": worker.backend, "queue": worker.queue}


def test_celery(case, run_case, shared_celery, redis_url):
    run_case(case, **settings_of(shared_celery("5.7", redis_url)))


def test_celery__with_rpc_results(case, run_case, shared_celery, url_of):
    run_case(case, **settings_of(shared_celery("5.7", url_of("rabbitmq4"), "rpc://")))


@on_both_brokers
def test_celery_backend(case, kind, run_case, shared_celery, url_of):
    run_case(case, **settings_of(shared_celery("5.7", url_of(kind))))


@on_both_brokers
def test_messaging(case, kind, run_case, url_of, name):
    run_case(case, broker=url_of(kind), queue=name)


def test_rabbitmq(case, run_case, url_of, name):
    run_case(case, broker=url_of("rabbitmq4"), queue=name)


def test_every_property_and_header_survives_a_trip_from_and_to_pika(run_case, url_of, name):
    url, back = url_of("rabbitmq4"), f"{name}.back"
    texts = ("content_type", "content_encoding", "correlation_id", "message_id", "type", "app_id")
    sent = pika.BasicProperties(
        **{key: f"{key} é" for key in (*texts, "cluster_id")},
        delivery_mode=2,
        priority=3,
        reply_to=back,
        expiration="600000",
        timestamp=1893553445,
        user_id="guest",
        headers={
            "decimal": Decimal("1.25"),
            "nested": {"list": [None, True, -5, 2**40, "订单", b"\xff"]},
            "at": datetime(2030, 1, 2, tzinfo=UTC),
        },
    )
    with pika.BlockingConnection(pika.URLParameters(f"{url}?heartbeat=0")) as connection:
        channel = connection.channel()
        channel.queue_declare(name, durable=True)
        channel.basic_publish("", name, b"\xff\0", sent)

        run_case(("rabbitmq", "forward"), broker=url, queue=name)
        _, received, body = channel.basic_get(back, auto_ack=True)

    received.headers["at"] = received.headers["at"].replace(tzinfo=UTC)
    assert (body, vars(received)) == (b"\xff\0", vars(sent))


def test_a_stock_laravel_worker_runs_every_kind_of_job(version, run_case, laravel_app, queue_work):
    app = laravel_app({"8.2": "10", "8.5": "13"}[version], classes=[HERE / "app"])
    settings = {"broker": app.redis, "prefix": app.prefix, "app_key": laravel.APP_KEY}

    uuid = run_case(("laravel", "dispatch_every_kind"), **settings).strip()
    queue_work(app)
    wait_until(lambda: len(app.records(event="ran")) == 5, "five jobs")

    ran = {record["tag"]: record for record in app.records(event="ran")}
    data = {tag: record["data"]["items"] for tag, record in ran.items()}
    assert (ran["values"]["uuid"], ran["values"]["attempt"]) == (uuid, 2)
    for values in (data["values"]["private"]["items"], data["handler"]):
        assert [values[key]["repr"] for key in ("float", "text", "decimal", "uuid")] == [
            *("1.0", "订单😀", "1.10", "0a000000-0000-4000-8000-000000000001")
        ]
    assert data["values"]["private"]["items"]["at"]["iso"] == "2030-01-02T03:04:05.000678+09:00"
    assert data["handler"]["at"]["repr"] == "2030-01-02T03:04:05.000678+09:00"
    assert data["objects"]["public"]["items"]["name"]["repr"] == "second"
    assert data["objects"]["protected"]["type"] == "Illuminate\\Support\\Collection"
    assert data["objects"]["private"]["type"] == "App\\Colour"
    assert data["encrypted"]["public"]["hex"] == "ff00"


@pytest.mark.parametrize("framework", ["8", "10", "13"])
def test_the_facade_sends_defers_and_fakes(framework, laravel_app, shared_celery, redis_url):
    worker = shared_celery("5.7", redis_url)
    celery = {"broker": redis_url, "backend": redis_url, "default_queue": worker.queue}
    config = {"crossqueue.celery": {**celery, "timeout": "120", "ca_file": ""}}

    app = laravel_app(framework, crossqueue=True, config=config)
    seen = app.evaluate(f"return require '{HERE}/cases/facade.php';")

    refused = "Crossqueue\\InvalidInputException"
    assert seen == {
        "sum": 5,
        "events": [1, 2, 3],
        "refused in time": refused,
        "users": 2,
        "faked": [[3, None], 8, "SUCCESS", 4],
        "fake failures": [*["AssertionError"] * 4, "LogicException", refused],
    }
