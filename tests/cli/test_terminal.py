"""What may and may not reach the terminal."""

import json
import unicodedata
from urllib.parse import urlsplit

import pytest
import redis

COMMANDS = ["", "celery send", "celery result", "laravel send", "check", "peek", "doctor"]
HOSTILE = "\x1b[2J\x9b2J\x07\x7f\r\n\u202e"


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_and_no_secret(command, crossqueue, closed_port):
    url = f"redis://:hunter2@127.0.0.1:{closed_port}"
    secrets = {"CELERY_BROKER_URL": url, "CELERY_RESULT_BACKEND": url, "APP_KEY": "hunter2"}

    printed = crossqueue(*command.split(), "--help", env=secrets).out

    assert f"  crossqueue {command}" in printed.split("Examples:")[1]
    assert "hunter2" not in printed


def test_no_failure_prints_a_password(crossqueue, url_of, closed_port):
    down = f"redis://:hunter2@127.0.0.1:{closed_port}"
    refusing = f"amqp://guest:hunter2@127.0.0.1:{urlsplit(url_of('rabbitmq4')).port}"
    failures = [
        (1, "doctor", "--broker", down, "--timeout", 0.2),
        (1, "celery", "result", "t1", "--backend", down, "--timeout", 0.2),
        (1, "celery", "send", "tasks.add", "--broker", refusing),
        (2, "doctor", "--broker", f"{down}x"),
        (2, "doctor", "--broker", down.replace("redis", "kafka")),
        (2, "doctor", "--settings", f'{{"broker": "{down}"'),
        (2, "doctor", f"--timeout={down}"),
        (2, "peek", down),
        (2, "check", down),
        (2, down),
    ]

    for status, *arguments in failures:
        done = crossqueue(*arguments, "--json", status=status)
        assert done.err.startswith("error: ")
        assert "hunter2" not in done.out + done.err


def test_control_characters_are_spelled_out(crossqueue, own_redis, shared_celery, redis_url):
    job = {"uuid": HOSTILE, "job": HOSTILE, "data": {HOSTILE: HOSTILE}, "attempts": 0}
    redis.Redis.from_url(own_redis).rpush(f"{HOSTILE}queues:{HOSTILE}", json.dumps(job))
    failed = shared_celery("5.7", redis_url).client.send_task("tasks.fail", [HOSTILE])
    commands = [
        (0, "peek", "--broker", own_redis),
        (0, "doctor", "--broker", own_redis, "--wait", 0),
        (1, "check", "-"),
        (1, "celery", "result", failed.id, "--backend", redis_url, "--wait", 120),
    ]

    for status, *arguments in commands:
        for form in ([], ["--json"]):
            done = crossqueue(*arguments, *form, stdin=json.dumps(job), status=status)
            printed = done.out + done.err
            assert "\\u001b[2J\\u009b2J" in printed
            assert {c for c in printed if unicodedata.category(c) in ("Cc", "Cf")} == {"\n"}
    assert done.values[0]["error"]["failure"]["arguments"] == [HOSTILE]
