"""The lab on its own: each framework's client reaches its worker, with no Crossqueue between."""

import os
import select
import ssl
import subprocess
from urllib.parse import urlsplit

import amqp
import pytest
import redis

from lab import LAB, brokers, celery, laravel
from lab.process import capture, wait_until


@pytest.mark.parametrize("version", celery.VERSIONS)
def test_celery_runs_a_task_that_python_sent(version, broker_url, shared_celery):
    worker = shared_celery(version, broker_url)

    seen = worker.client.send_task("tasks.describe_after_retry", [-0.0]).get(timeout=120)

    assert seen["args"] == [{"type": "float", "repr": "-0.0", "bits": "8000000000000000"}]
    assert seen["retries"] == 1


@pytest.mark.parametrize("version", laravel.VERSIONS)
def test_laravel_runs_fails_and_retries_a_job_that_php_sent(version, laravel_app, queue_work):
    app = laravel_app(version, config={"queue.connections.redis.queue": "invoices"})
    app.evaluate(r"dispatch(new App\Jobs\RecordModelsJob(private: 1.0, failTimes: 1));")

    queue_work(app, "--queue=invoices")
    [failed] = wait_until(lambda: app.query("select * from failed_jobs"), "the failure")
    app.run("queue:retry", "all")
    [ran] = wait_until(lambda: app.records(event="ran"), "the second run")

    assert ran["uuid"] == failed["uuid"]
    assert ran["data"]["items"] == {
        "private": {"type": "float", "repr": "1.0", "bits": "3ff0000000000000"}
    }


def test_tls_listeners_present_the_lab_certificate(url_of):
    url_of("redis"), url_of("rabbitmq4")
    authority = os.environ["LAB_CA_FILE"]
    rabbitmq = f"localhost:{urlsplit(os.environ['LAB_RABBITMQ4_TLS_URL']).port}"
    verified = {
        "ca_certs": authority,
        "cert_reqs": ssl.CERT_REQUIRED,
        "server_hostname": "localhost",
    }

    with redis.from_url(os.environ["LAB_REDIS_TLS_URL"], ssl_ca_certs=authority) as client:
        assert client.ping()
    with amqp.Connection(rabbitmq, ssl=verified) as connection:
        assert connection.connected


def test_a_private_broker_keeps_its_data_through_a_crash_and_ends_with_its_input():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([LAB, "broker", "redis"], **pipes) as broker:
        url = broker.stdout.readline().strip()
        redis.from_url(url).set("kept", "yes")
        for action in ("kill", "start"):
            print(action, file=broker.stdin, flush=True)
            assert broker.stdout.readline() == "ok\n"
        assert redis.from_url(url).get("kept") == b"yes"

    assert broker.returncode == 0
    assert not (brokers.RUNNING / str(urlsplit(url).port)).exists()


def test_rabbitmqctl_reaches_the_node(rabbitmq_url):
    assert "guest" in capture([LAB, "rabbitmqctl", rabbitmq_url, "list_users"])


def test_a_worker_dies_with_the_process_that_started_it():
    script = '"$0" php 8.2 -r \'echo getmypid(), "\\n"; sleep(600);\' & wait'
    with subprocess.Popen(["sh", "-c", script, LAB], stdout=subprocess.PIPE) as parent:
        worker = os.pidfd_open(int(parent.stdout.readline()))
        parent.kill()

    assert select.select([worker], [], [], 60)[0] == [worker]
