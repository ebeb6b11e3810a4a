"""The Laravel examples, with the example app's own configuration."""

import sys

from lab import ROOT
from lab.process import capture

EXAMPLES = ROOT / "examples"


def connected_to(url):
    return {"queue.connections.inbox.url": url}


def test_the_chat_gateway(laravel_app, url_of):
    url = url_of("rabbitmq4")
    app = laravel_app("10", crossqueue=True, config=connected_to(url))
    app.run("queue:clear", "inbox", "--queue=chat")
    capture([sys.executable, EXAMPLES / "chat-gateway/gateway.py", url])
    output = app.run("queue:work", "inbox", "--queue=chat", "--stop-when-empty", "--sleep=0")
    assert output.count("张伟 on wechat: 你好，我的订单发货了吗？") == 2


def test_laravel_as_a_celery_worker(laravel_app, queue_work, redis_url):
    queue_work(laravel_app("13", crossqueue=True, config=connected_to(redis_url)), "inbox")
    output = capture([sys.executable, EXAMPLES / "laravel-as-celery/client.py", redis_url])
    assert output == "Python got {'imported': 44}\n"


def test_each_form_of_job(laravel_app, run_php):
    app = laravel_app("8", crossqueue=True)
    run_php("8.2", EXAMPLES / "laravel-jobs/dispatch.php", env=app.environment())
    assert app.run("queue:work", "--stop-when-empty", "--sleep=0", "--quiet").splitlines() == [
        "Sent the invoice for order 42",
        "Ada on web: Hello",
        "Imported order 43, to go by courier",
        "Courier takes 2 parcels on 2030-01-02",
        "Sent the invoice for order 44",
    ]
