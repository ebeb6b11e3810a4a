"""Each kind of production connection, through every binding. No producer may show the password."""

import json
from contextlib import closing

import pytest
import redis

from faults import queues
from faults.producer import SECRET
from lab import brokers
from lab.components import install
from lab.process import capture, wait_until

LANGUAGES = ("java", "php", "c")

pytestmark = pytest.mark.filterwarnings("ignore:BlockingConnection is deprecated")


@pytest.fixture
def everyone(producer):
    return lambda url, **options: [producer(language, url, **options) for language in LANGUAGES]


@pytest.fixture
def assert_command_stores(installed, name):
    def check(url, reader, **settings):
        task = ["tasks.echo", "--options", '{"id": "00000000-0000-4000-8000-000000000007"}']
        where = ["--broker", url, "--settings", json.dumps({**settings, "defaultQueue": name})]
        capture([installed / "bin/crossqueue", "celery", "send", *task, *where])
        assert queues.drain(reader, name) == {7: 1}

    return check


@pytest.fixture
def trust():
    return {"caFile": f"{install('certificates')}/ca.pem"}


@pytest.fixture
def identity():
    """A client certificate whose common name is `localhost`."""
    folder = install("certificates")
    return {"certFile": f"{folder}/server.pem", "keyFile": f"{folder}/server.key"}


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


def test_tls_with_a_custom_authority_and_a_client_certificate(
    everyone, private_broker, trust, identity, name
):
    server = private_broker("redis", "tls-auth-clients yes", f"tls-ca-cert-file {trust['caFile']}")

    assert_stored(everyone(server.tls_url, **trust, **identity), server.url, name)
    assert_refused(everyone(server.tls_url, **trust), "authentication", "certFile")
    assert_refused(everyone(server.tls_url, **identity), "authentication", "caFile")


def test_a_certificate_is_the_login_on_rabbitmq(
    everyone, assert_command_stores, cleanup, trust, identity, name
):
    # With no user `guest`, a client that fell back on a password would be refused.
    lines = ["default_user = localhost", f"default_pass = {SECRET}"]
    lines += ["auth_mechanisms.1 = PLAIN", "auth_mechanisms.2 = EXTERNAL"]
    lines += ["ssl_options.verify = verify_peer", "ssl_cert_login_from = common_name"]
    server = cleanup.enter_context(closing(brokers.RabbitMq("rabbitmq4", lines)))
    server.enable("rabbitmq_auth_mechanism_ssl")
    server.start()
    url = server.tls_url.replace("guest:guest@", "")
    reader = server.url.replace("guest:guest", f"localhost:{SECRET}")

    def configure(setting, value):
        brokers.rabbitmqctl(server.url, "eval", f"application:set_env(rabbit, {setting}, {value}).")

    assert_stored(everyone(url, **trust, **identity), reader, name)
    assert_command_stores(url, reader, **trust, **identity)
    # A user in the URL comes before the certificate.
    assert_refused(everyone(server.tls_url, **trust, **identity), "authentication", "PLAIN")

    configure("auth_mechanisms", "['EXTERNAL']")
    assert [it.send() for it in everyone(server.tls_url, **trust, **identity)] == [{"stored"}] * 3
    assert_refused(everyone(server.url), "authentication", "certFile")
    assert_refused(everyone(url, **trust), "authentication", "certFile")

    configure("ssl_cert_login_from", "distinguished_name")
    assert_refused(everyone(url, **trust, **identity), "authentication", "EXTERNAL")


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


def test_sentinel_over_tls(everyone, assert_command_stores, replicate, trust, identity, name):
    group = replicate(tls=True)
    options = {**group.options, **trust, **identity}
    producers = everyone(group.url, **options, resendUnknown=True)
    assert_stored(producers, group.master_url(), name)
    assert_command_stores(group.url, group.master_url(), **options)
    wrong = {**options, "sentinelPassword": f"{SECRET}!"}
    assert_refused(everyone(group.url, **wrong), "authentication", "WRONGPASS")
    assert_refused(everyone(group.url, **group.options, **trust), "authentication", "certFile")
    assert_refused(everyone(group.url, **group.options, **identity), "authentication", "caFile")

    group.master.kill()
    wait_until(lambda: group.master_url() != group.master.url, "the failover")
    queues.drain(group.master_url(), name)
    assert_stored(producers, group.master_url(), name)

    # By default a Sentinel gives addresses, which few certificates hold.
    group.sentinel.execute_command("SENTINEL CONFIG SET announce-hostnames no")
    assert_refused(everyone(group.url, **options), "authentication", "announce-hostnames")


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
