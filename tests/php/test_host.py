"""PHP survives, and loses nothing: stalls, signals, forks, fatal errors and web servers."""

import signal
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

import pytest
import redis

from lab import brokers, fpm, php
from lab.process import wait_until


@pytest.fixture(scope="module")
def own_redis():
    with closing(brokers.create("redis", durable=False)) as broker:
        broker.start()
        yield broker.url


@pytest.fixture
def client(own_redis):
    with redis.from_url(own_redis) as client:
        yield client
        client.client_unpause()


@pytest.fixture
def settings(own_redis, client, name):
    return {"broker": own_redis, "backend": own_redis, "queue": name}


@pytest.fixture
def start(background, case_command, settings):
    return lambda function: background(*case_command(("host", function), **settings))


def test_host(case, run_case, settings):
    run_case(case, **settings)


def test_sigterm_reaches_its_handler_during_an_endless_wait(start):
    process = start("wait_for_sigterm")
    wait_until(lambda: "waiting" in process.log.read_text(), "the wait")

    process.terminate()

    assert process.wait(120) == 7


def test_max_execution_time_ends_a_wait_and_shutdown_functions_can_send(start, client, name):
    process = start("wait_for_the_time_limit")
    wait_until(lambda: "waiting" in process.log.read_text(), "the wait")

    # PHP's timer counts processor time, which a wait does not use, and then sends this signal.
    process.send_signal(signal.SIGPROF)

    assert process.wait(120) == 255
    assert "Maximum execution time" in process.log.read_text()
    assert client.llen(name) == 1


def test_a_script_ends_only_once_its_sends_have(start, client, name):
    assert start("send_and_leave").wait(120) == 0
    assert client.llen(name) == 500


def test_a_failed_send_that_nothing_waited_for_is_logged(start):
    process = start("fail_and_leave")

    assert process.wait(120) == 0
    [line] = [line for line in process.log.read_text().splitlines() if "Crossqueue" in line]
    assert "unheard" in line


@pytest.fixture
def get(version, php_command, background, tmp_path, settings):
    """`get(action)`: the response of one PHP-FPM worker, or on conda's PHP of one php-cgi."""
    path, (interpreter, *options) = tmp_path / "s", php_command
    options += ["-ddisplay_errors=1", "-dmemory_limit=16M"]
    if version == php.SYSTEM_VERSION:
        server = background([*fpm.command(path), *options])
    else:
        server = background([f"{interpreter}-cgi", "-b", path, *options])
    wait_until(path.exists, "the web server")
    script = {"SCRIPT_FILENAME": str(Path(__file__).parent / "cases/request.php")}

    yield lambda action: fpm.request(
        path,
        {**script, "REQUEST_METHOD": "GET", "QUERY_STRING": urlencode({**settings, "do": action})},
    )
    # Killing the master would leave its worker behind.
    server.terminate()
    server.wait(120)


def connections_made(client):
    return client.info("stats")["total_connections_received"]


def test_one_connection_serves_many_requests(get, client, name):
    before = connections_made(client)

    ids = {get("send") for _ in range(20)}

    assert len(ids) == client.llen(name) == 20
    assert connections_made(client) == before + 1


@pytest.mark.parametrize("action", ["die-encoding", "die-freeing", "die-decoding"])
def test_memory_limit_during_a_call_leaks_nothing_and_keeps_the_connection(
    action, get, client, name
):
    def die(times):
        assert all("Allowed memory size" in get(action) for _ in range(times))
        return int(get("measure"))

    get("send")
    connections, before = connections_made(client), die(3)

    # Each call holds over 4 MB of the extension's own memory when it dies.
    assert die(6) - before < 10_000_000
    get("send")
    assert (client.llen(name), connections_made(client)) == (2, connections)
