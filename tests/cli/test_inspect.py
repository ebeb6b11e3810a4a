"""`peek` and `doctor`, on queues that the frameworks' own clients filled."""

import socket
from urllib.parse import urlsplit

import redis
from celery import Celery
from kombu import Connection, Queue

from lab.laravel import APP_KEY
from lab.process import wait_until

DISPATCH = r"""
    dispatch(new App\Jobs\RecordJob(tag: 'taken'));
    app('queue')->pop();
    dispatch(new App\Jobs\RecordJob(tag: 'later'))->delay(600);
    dispatch(new App\Jobs\RecordJob(tag: 'first'));
    dispatch(new App\Jobs\RecordJob(tag: 'second'));
"""


def send_tasks(broker, queue, priorities, **config):
    with Celery(broker=broker, set_as_current=False) as client:
        client.conf.broker_transport_options = {"confirm_publish": True, **config}
        for number, priority in enumerate(priorities):
            client.send_task("tasks.add", [number], queue=queue, priority=priority)


def report_with_workers(crossqueue, queue, *arguments):
    """The report, once the worker that reads `queue` has answered in time."""

    def probe():
        [report] = crossqueue("doctor", *arguments, "--json").values
        return any(queue in worker["queues"] for worker in report["celeryWorkers"]) and report

    return wait_until(probe, "the worker's answer")


def test_peek_shows_redis_in_the_workers_order_and_changes_nothing(
    crossqueue, own_redis, laravel_app
):
    send_tasks(own_redis, "reports", [9, 0, 3, 0])
    laravel_app("13", redis=own_redis, prefix="shop:").evaluate(DISPATCH)
    server = redis.Redis.from_url(own_redis)
    server.rpush("unrelated", "plain")
    before = {key: server.dump(key) for key in server.scan_iter()}

    everything = crossqueue("peek", "--broker", own_redis, "--json")
    limited = crossqueue("peek", "reports", "--broker", own_redis, "--limit", 3, "--json")
    text = crossqueue("peek", "default", "--broker", own_redis, "--prefix", "shop:").out

    tasks, jobs = everything.values[:4], everything.values[4:]
    assert [task["data"]["args"] for task in tasks] == [[1], [3], [2], [0]]
    assert [(job["data"]["tag"], job["state"]) for job in jobs] == [
        *(("first", "ready"), ("second", "ready"), ("later", "delayed"), ("taken", "reserved"))
    ]
    assert limited.values == tasks[:3]
    assert "Laravel job App\\Jobs\\RecordJob\n  queue      default (prefix shop:), ready\n" in text
    assert crossqueue("peek", "default", "--broker", own_redis, "--prefix", "other:").out == ""
    assert "Unreadable" in crossqueue("peek", "unrelated", "--broker", own_redis).out
    assert len(crossqueue("check", "-", "--json", stdin=everything.stdout).values) == 8
    assert {key: server.dump(key) for key in server.scan_iter()} == before


def test_peek_finds_a_job_in_celerys_queue_and_opens_it_with_the_key(crossqueue, own_redis):
    send = ["laravel", "send", r"App\Jobs\RecordJob", "--data", '{"tag": "x"}', "--prefix", ""]
    key = {"APP_KEY": APP_KEY, "CELERY_BROKER_URL": own_redis}
    crossqueue(*send, "--options", '{"encrypted": true}', env=key)
    redis.Redis.from_url(own_redis).rename("queues:default", "celery")

    [sealed] = crossqueue("peek", "--broker", own_redis, "--json").values
    [opened] = crossqueue("peek", "--json", env=key).values

    assert (sealed["data"], opened["data"]["tag"]) == (None, "x")
    assert "in a queue that celery workers read" in opened["problem"]["message"]


def test_peek_on_rabbitmq_needs_requeue_and_puts_all_back(crossqueue, rabbitmq_url, name):
    peek = ["peek", name, "--broker", rabbitmq_url]
    assert "no queue" in crossqueue(*peek, "--requeue", status=1).err
    send_tasks(rabbitmq_url, name, [None] * 3)

    assert "--requeue" in crossqueue(*peek, status=2).err
    seen = crossqueue(*peek, "--requeue", "--limit", 2, "--json")

    assert [(task["ok"], task["data"]["args"]) for task in seen.values] == [
        (True, [0]),
        (True, [1]),
    ]
    crossqueue("check", "-", stdin=seen.stdout)
    with Connection(rabbitmq_url) as connection:
        queue = Queue(name, channel=connection.default_channel)
        left = [queue.get(no_ack=True) for _ in range(3)]
    assert [message.payload[0] for message in left] == [[0], [1], [2]]
    assert [message.delivery_info["redelivered"] for message in left] == [True, True, False]


def test_doctor_on_redis(crossqueue, own_redis, celery_worker, laravel_app):
    celery_worker("5.7", own_redis, queue="served")
    send_tasks(own_redis, "forgotten", [0, 9])
    send_tasks(own_redis, "celery", [0], global_keyprefix="tenant:")
    laravel_app("8", redis=own_redis, prefix="shop_database_").evaluate(DISPATCH)
    asked = ["--broker", own_redis, "--prefix", "shop-database-", "typo"]

    report = report_with_workers(crossqueue, "served", *asked)
    text = crossqueue("doctor", *asked, "--wait", 0).out

    rows = {queue["name"]: list(queue.values())[1:] for queue in report["queues"]}
    assert rows["served"] == ["celery", "", 0, None, None, 1]
    assert rows["forgotten"] == ["celery", "", 2, None, None, 0]
    assert rows["default"] == ["laravel", "shop_database_", 2, 1, 1, None]
    assert report["laravelPrefixes"] == ["shop_database_"]
    for note in (
        "forgotten has 2 waiting",
        '"tenant:"',
        'jobs under "shop_database_"',
        "queue typo",
    ):
        assert note in "\n".join(report["notes"])
    assert "default laravel shop_database_ 2 1 1 -" in " ".join(text.split())


def test_doctor_on_rabbitmq(crossqueue, shared_celery, url_of, name):
    worker = shared_celery("5.7", url_of("rabbitmq4"))
    send_tasks(worker.broker, name, [None] * 2)

    report = report_with_workers(
        crossqueue, worker.queue, name, f"{name}-typo", "-b", worker.broker
    )

    rows = {queue["name"]: (queue["ready"], queue["consumers"]) for queue in report["queues"]}
    assert (rows[worker.queue], rows[name]) == ((0, 1), (2, 0))
    assert f"{name}-typo" not in rows
    assert f"this virtual host has no queue {name}-typo" in report["notes"]


def test_a_named_queue_is_found_on_any_node_of_a_cluster(crossqueue, private_broker):
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        buses = [a.getsockname()[1], b.getsockname()[1]]
    urls = [private_broker("redis", "cluster-enabled yes", f"cluster-port {p}").url for p in buses]
    nodes = [redis.Redis.from_url(url) for url in urls]
    nodes[0].execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 8191)
    nodes[1].execute_command("CLUSTER", "ADDSLOTSRANGE", 8192, 16383)
    nodes[0].execute_command("CLUSTER", "MEET", "127.0.0.1", urlsplit(urls[1]).port, buses[1])
    for node in nodes:
        wait_until(lambda n=node: n.cluster("INFO")["cluster_state"] == "ok", "the cluster")
    app = ["--broker", urls[0], "--prefix", "shop:"]

    # These two tags hash to different halves.
    for queue in ("{a}", "{b}"):
        sent = crossqueue("laravel", "send", r"App\A", "--queue", queue, *app).out.strip()
        assert [job["id"] for job in crossqueue("peek", queue, *app, "--json").values] == [sent]
    # The keys of a name with no tag lie on both nodes.
    untagged = [f"untagged{number}" for number in range(8)]
    [report] = crossqueue("doctor", "{a}", "{b}", *untagged, *app, "--json").values

    assert [(row["name"], row["ready"]) for row in report["queues"]] == [("{a}", 1), ("{b}", 1)]
    assert "cluster" in report["notes"][0]
