"""The programs in examples/php. tests/dynamic runs dynamic-tasks.php."""

from lab import ROOT
from lab.process import capture

EXAMPLES = ROOT / "examples/php"


def celery_environment(worker):
    urls = {"CELERY_BROKER_URL": worker.broker, "CELERY_RESULT_BACKEND": worker.backend}
    return {**urls, "QUEUE": worker.queue}


def test_celery(php_command, shared_celery, redis_url):
    environment = celery_environment(shared_celery("5.7", redis_url))

    lines = capture([*php_command, EXAMPLES / "celery.php"], environment).splitlines()

    assert lines[:3] == ["50", "ValueError: out of stock", "10 from [3,7]"]
    assert lines[-1] == "SUCCESS 3"


def test_event_loop(php_command, shared_celery, redis_url):
    environment = celery_environment(shared_celery("5.7", redis_url))

    printed = capture([*php_command, EXAMPLES / "event-loop.php"], environment)

    assert sorted(printed.split()) == ["2", "4", "6"]


def test_laravel(run_php, laravel_app):
    app = laravel_app("10")

    run_php("8.2", EXAMPLES / "laravel.php", env=app.environment())

    assert "SendInvoice" in (printed := app.run("queue:work", "--once"))
    assert "DONE" in printed


def test_encode(php_command):
    lines = capture([*php_command, EXAMPLES / "encode.php"]).splitlines()

    assert lines[:2] == ["push to the left of math", "tasks.add[2,3]"]
    assert lines[2].startswith(("attempts: ", "uuid: "))


def test_messaging(php_command, rabbitmq_url, name):
    environment = {"AMQP_URL": rabbitmq_url, "QUEUE": name, "EXCHANGE": name}

    printed = capture([*php_command, EXAMPLES / "messaging.php"], environment)

    assert printed == 'order.paid {"orderId":42} for acme\npong\n'


def test_facade(laravel_app, shared_celery, redis_url):
    worker = shared_celery("5.7", redis_url)
    celery = {"broker": redis_url, "backend": redis_url, "default_queue": worker.queue}
    app = laravel_app("13", crossqueue=True, config={"crossqueue.celery": celery})

    assert app.run("lab:eval", f"require '{EXAMPLES}/facade.php';").split() == ["5", "null"]
