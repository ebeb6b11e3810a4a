"""Each kind of production connection, through every binding. No producer may show the password."""

from contextlib import closing

import pytest
import redis

from faults import queues
from faults.producer import SECRET
from lab import brokers
from lab.components import install
from lab.process import wait_until

LANGUAGES = ("java", "php", "c")


@pytest.fixture
def everyone(producer):
    return lambda url, **options: [producer(language, url, **options) for language in LANGUAGES]


def assert_stored(producers, url, queue, forms=("task", "job")):
    """Each form is reported stored, and is then all that `url` holds."""
    before = [set(producer.outcomes) for producer in producers]
    for producer in producers:
        for form in forms:
            assert producer.send(2, form) == {"stored"}, producer.log.read_text()
    sent = [set(it.outcomes) - earlier for it, earlier in zip(producers, before, strict=True)]
    assert queues.drain(url, queue) == dict.fromkeys(set().union(*sent), 1)


def assert_refused(producers, kind, words, form="task"):
    for producer in producers:
        assert producer.send(1, form) == {"not_stored"}
        assert producer.kinds[kind] == 1
        assert words in producer.log.read_text()


def test_tls_with_a_custom_authority_and_a_client_certificate(everyone, private_broker, name):
    folder = install("certificates")
    trust = {"caFile": f"{folder}/ca.pem"}
    identity = {"certFile": f"{folder}/server.pem", "keyFile": f"{folder}/server.key"}
    server = private_broker("redis", "tls-auth-clients yes", f"tls-ca-cert-file {folder}/ca.pem")

    assert_stored(everyone(server.tls_url, **trust, **identity), server.url, name)
    assert_refused(everyone(server.tls_url, **trust), "authentication", "certFile")
    assert_refused(everyone(server.tls_url, **identity), "authentication", "caFile")


def test_a_redis_user_with_the_documented_rights(everyone, private_broker, name):
    server = private_broker("redis", f"user shop on >{SECRET} ~* +@list +@transaction +@sortedset")

    assert_stored(everyone(server.url.replace("//", f"//shop:{SECRET}@")), server.url, name)


@pytest.mark.parametrize(("kind", "words"), [("redis", "password"), ("rabbitmq4", "Login")])
def test_wrong_credentials_fail_at_once(kind, words, everyone, url_of):
    scheme, _, place = url_of(kind).replace("guest:guest@", "").partition("//")

    # The deadline is longer than the test waits.
    refused = everyone(f"{scheme}//nobody:{SECRET}@{place}", timeout=3600)

    assert_refused(refused, "authentication", words)


def test_a_refusal_that_quotes_the_command_does_not_show_the_message(producer, private_broker):
    server = private_broker("redis", 'rename-command RPUSH ""')

    for language in ("java", "php"):
        assert_refused([producer(language, server.url)], "rejected", "unknown command", "plain")


def test_the_next_url_takes_over(everyone, private_broker, name):
    first, second = private_broker("redis"), private_broker("redis")
    producers = everyone(f"{first.url};{second.url}", resendUnknown=True)
    assert_stored(producers, first.url, name)

    first.kill()

    assert_stored(producers, second.url, name)


def test_a_client_built_while_its_broker_is_down_recovers(everyone, private_broker, name):
    server = private_broker("redis")
    server.kill()
    producers = everyone(server.url, timeout=1)
    assert [producer.send() for producer in producers] == [{"not_stored"}] * 3

    server.start()

    for producer in producers:
        producer.recover("task")
    stored = {n for it in producers for n, outcome in it.outcomes.items() if outcome == "stored"}
    assert stored <= set(queues.drain(server.url, name))


def test_sentinel_and_replicas(everyone, replicated, name):
    options = replicated.options

    producers = everyone(replicated.url, **options, waitReplicas=2)
    assert_stored(producers, replicated.master_url(), name)
    for producer in everyone(replicated.url, **options, waitReplicas=3, timeout=1):
        wait_until(lambda it=producer: it.send() == {"unknown"}, "too few replicas to be reported")


def test_a_cluster_takes_tagged_laravel_queues_and_no_celery_tasks(everyone, cleanup):
    nodes = [cleanup.enter_context(closing(brokers.ClusterNode())) for _ in range(2)]
    for node in nodes:
        node.start()
    first, second = clients = [redis.from_url(node.url) for node in nodes]
    first.execute_command("CLUSTER ADDSLOTSRANGE", 0, 8191)
    second.execute_command("CLUSTER ADDSLOTSRANGE", 8192, 16383)
    first.execute_command("CLUSTER MEET", "127.0.0.1", nodes[1].port, nodes[1].bus_port)
    wait_until(lambda: all(it.cluster("INFO")["cluster_state"] == "ok" for it in clients), "slots")

    # This tag belongs to the second node.
    producers = everyone(nodes[0].url, queue="{a}")
    assert_stored(producers, nodes[1].url, "{a}", ["job"])
    assert_refused(producers, "configuration", "Cluster")
    assert_refused(everyone(nodes[0].url), "configuration", "hash tag", "job")
