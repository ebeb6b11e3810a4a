"""The other side of the broker tests: pika and py-amqp, with nothing of ours."""

import calendar
import sys
import warnings
from datetime import UTC, datetime
from decimal import Decimal
from urllib.parse import urlsplit

import amqp
import pika

BODY = bytes(range(256))
PROPERTIES = {
    "content_type": "application/octet-stream",
    "content_encoding": "binary",
    "delivery_mode": 2,
    "priority": 7,
    "correlation_id": "订单-1",
    "reply_to": "replies",
    "expiration": "600000",
    "message_id": "m-1",
    "timestamp": 1700000000,
    "type": "order.created",
    "user_id": "guest",
    "app_id": "shop",
    "cluster_id": "c-1",
}
HEADERS = {
    "void": None,
    "flag": True,
    "small": -5,
    "large": 2**40,
    "negative": -(2**40),
    "text": "héllo 😀",
    "decimal": Decimal("12.34"),
    "time": datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC),
    "list": [1, "two", [None], {"k": False}],
    "table": {"inner": {"deep": 1}},
}
# pika writes no floats, and py-amqp no byte arrays.
EXTRA = {"pika": {"bytes": b"\x00\xff"}, "py-amqp": {"float": 0.1}}


def with_pika(url):
    return pika.BlockingConnection(pika.URLParameters(url))


def with_amqp(url):
    return amqp.Connection(f"127.0.0.1:{urlsplit(url).port}", confirm_publish=True)


def publish(url, queue, client):
    headers = HEADERS | EXTRA[client]
    if client == "pika":
        with with_pika(url) as connection:
            channel = connection.channel()
            channel.confirm_delivery()
            properties = pika.BasicProperties(headers=headers, **PROPERTIES)
            channel.basic_publish("", queue, BODY, properties)
    else:
        with with_amqp(url) as connection:
            message = amqp.Message(BODY, application_headers=headers, **PROPERTIES)
            connection.channel().basic_publish(message, routing_key=queue)


def check(url, queue, client):
    if client == "pika":
        with with_pika(url) as connection:
            _, properties, body = connection.channel().basic_get(queue, auto_ack=True)
        properties = dict(vars(properties))
        headers = properties.pop("headers")
    else:
        with with_amqp(url) as connection:
            channel = connection.channel()
            channel.auto_decode = False
            message = channel.basic_get(queue, no_ack=True)
        body, properties = message.body, dict(message.properties)
        headers = properties.pop("application_headers")
    headers["time"] = datetime.fromtimestamp(calendar.timegm(headers["time"].utctimetuple()), UTC)
    assert bytes(body) == BODY, body
    assert properties == PROPERTIES, properties
    assert headers == HEADERS | EXTRA[client], headers


def publish_odd_key(url, exchange):
    with with_pika(url) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        channel.basic_publish(exchange, b"\xff\xfe", b"odd key")


def answer(url, queue):
    with with_pika(url) as connection:
        channel = connection.channel()
        _, asked, body = next(channel.consume(queue, auto_ack=True))
        properties = pika.BasicProperties(correlation_id=asked.correlation_id)
        channel.basic_publish("", asked.reply_to, body.upper(), properties)


def ask(url, queue):
    """Prints the correlation id and body of the answer, which comes by direct reply-to."""
    direct = "amq.rabbitmq.reply-to"
    with with_pika(url) as connection:
        channel = connection.channel()

        def show(_channel, _method, properties, body):
            print(properties.correlation_id, body.decode())
            channel.stop_consuming()

        channel.basic_consume(direct, show, auto_ack=True)
        properties = pika.BasicProperties(correlation_id="c-9", reply_to=direct)
        channel.basic_publish("", queue, b"ping", properties)
        channel.start_consuming()


def delete(url, kind, name):
    with with_pika(url) as connection:
        getattr(connection.channel(), f"{kind}_delete")(name)


if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    globals()[sys.argv[1]](*sys.argv[2:])
