"""C and Go programs against real brokers and stock workers."""

import json

import redis
from kombu import Connection, Queue

from lab import ROOT
from lab.components import install
from lab.process import capture

TYPED = [
    ({"$integer": "1180591620717411303424"}, "int"),
    ({"$float": "NaN"}, "float"),
    ({"$decimal": "1.10"}, "Decimal"),
    ({"$instant": "2030-01-02T03:04:05.000678+09:00"}, "datetime"),
    ({"$datetime": "2030-01-02T03:04:05"}, "datetime"),
    ({"$date": "2030-01-02"}, "date"),
    ({"$time": "03:04:05.000678"}, "time"),
    ({"$uuid": "00000000-0000-0000-0000-0000000000ff"}, "UUID"),
    ({"$hex": "ff00"}, "bytes"),
    ("é😀\0", "str"),
]


def options_for(worker):
    return {"broker": worker.broker, "backend": worker.backend, "defaultQueue": worker.queue}


def work(app):
    return app.run("queue:work", "--stop-when-empty", "--sleep=0")


def test_typed_values_reach_a_task_and_come_back(run_cases, shared_celery, redis_url):
    settings, values = options_for(shared_celery("5.7", redis_url)), [value for value, _ in TYPED]
    tasks = [("tasks.describe", values), ("tasks.echo", [values]), ("tasks.fail", ["on\0purpose"])]

    seen, echoed, failed = run_cases(
        {"settings": settings, "work": {"task": task, "args": args}} for task, args in tasks
    )

    assert [arg["type"] for arg in seen["value"]["args"]] == [kind for _, kind in TYPED]
    assert echoed["value"] == values
    assert failed["error"]["failure"]["type"] == "ValueError"
    assert failed["error"]["failure"]["arguments"] == ["on\0purpose"]
    assert "Traceback" in failed["error"]["failure"]["traceback"]


def test_php_objects_reach_a_job(run_cases, laravel_app):
    app = laravel_app("13")
    app.evaluate("app('db')->table('users')->insert(['id' => 7, 'name' => 'Ada']);")
    properties = {
        "public": {"$model": {"class": r"App\Models\User", "id": 7}},
        "protected": {"$collection": [{"$decimal": "1.10"}]},
        "private": {"$enum": {"class": "RoundingMode", "case": "HalfEven"}},
        "readonly": {"$instant": "2030-01-02T03:04:05.000678+09:00"},
    }
    job = {"class": r"App\Jobs\RecordModelsJob", "properties": properties}

    [sent] = run_cases([{"settings": {"broker": app.redis, "prefix": app.prefix}, "job": job}])
    work(app)

    [ran] = app.records(event="ran", uuid=sent["id"])
    seen = ran["data"]["items"]
    assert seen["public"]["items"]["name"]["repr"] == "Ada"
    assert seen["protected"]["type"] == r"Illuminate\Support\Collection"
    assert seen["protected"]["items"][0]["repr"] == "1.10"
    assert seen["private"]["items"]["name"]["repr"] == "HalfEven"
    assert seen["readonly"]["iso"] == "2030-01-02T03:04:05.000678+09:00"


def test_workflows_results_and_control(run_c, shared_celery, url_of):
    assert run_c("celery.c", options_for(shared_celery("5.7", url_of("rabbitmq4")))) == ""


def test_plain_messages_on_redis(run_c, redis_url, name):
    server = redis.Redis.from_url(redis_url)
    server.rpush(name, b"\xff\0python")

    run_c("messaging.c", redis_url, name)

    assert server.lrange(name, 0, -1) == [b"from C"]
    assert server.lrange(f"{name}:rejected", 0, -1) == [b"1"]


def test_plain_messages_on_rabbitmq(run_c, url_of, name):
    with Connection(url_of("rabbitmq4"), transport_options={"confirm_publish": True}) as connection:
        queue = Queue(name, channel=connection.default_channel)
        connection.Producer().publish(b"\xff\0python", routing_key=name, declare=[queue])

        run_c("messaging.c", url_of("rabbitmq4"), name)

        assert queue.get(no_ack=True).body == b"from C"
        assert queue.get() is None


def test_the_celery_example_with_rpc_results(run_c, shared_celery, url_of):
    worker = shared_celery("5.7", url_of("rabbitmq4"), "rpc://")

    assert run_c(ROOT / "examples/c/celery.c", options_for(worker)) == "50\n"


def test_the_celery_example_links_statically(compile_c, installed, shared_celery, redis_url):
    flags = (installed / "lib/libcrossqueue.a", "-lm", "-Wl,--as-needed,--gc-sections,--strip-all")
    program = compile_c(ROOT / "examples/c/celery.c", *flags)

    assert capture([program, json.dumps(options_for(shared_celery("5.7", redis_url)))]) == "50\n"


def test_the_laravel_example(run_c, laravel_app):
    app = laravel_app("10")

    run_c(ROOT / "examples/c/laravel.c", {"broker": app.redis, "prefix": app.prefix})

    printed = work(app)
    assert [n for n in range(50) if f"Sent the invoice for order {n}\n" in printed] == [42, 43, 44]


def test_the_go_example(c_environment, shared_celery, url_of, laravel_app):
    install("go")
    worker, app = shared_celery("5.7", url_of("rabbitmq4")), laravel_app("8")
    flags = ["-broker", worker.broker, "-backend", worker.backend, "-queue", worker.queue]
    flags += ["-redis", app.redis, "-prefix", app.prefix]
    # Go's cache does not notice that pkg-config's answer has changed, but it does notice this.
    environment = {**c_environment, "CGO_CPPFLAGS": f"-I{c_environment['PKG_CONFIG_PATH']}"}

    capture(["go", "vet", "."], environment, ROOT / "examples/go")
    printed = capture(["go", "run", ".", *flags], environment, ROOT / "examples/go")

    assert printed.startswith("2 + 3 = 5\ndispatched ")
    assert "Sent the invoice for order 42" in work(app)
