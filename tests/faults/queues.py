"""Reads back what a broker holds, with clients that are not ours."""

from collections import Counter
from contextlib import contextmanager

import pika
import redis

from faults.producer import ID


def number(message):
    return int(ID.search(message)[1])


def drain(url, queue):
    """Deletes the queue, and counts how often it held each send."""
    return Counter((_drain_redis if url.startswith("redis") else _drain_rabbitmq)(url, queue))


def declare(url, queue, arguments):
    with _connect(url) as connection:
        connection.channel().queue_declare(queue, durable=True, arguments=arguments)


def destroy_lists(url, queue):
    """Deletes a Redis queue in one step, and counts how often it held each send just then."""
    jobs = f"queues:{queue}"
    with redis.from_url(url) as client:
        transaction = client.pipeline().lrange(queue, 0, -1).lrange(jobs, 0, -1)
        others, held, _ = transaction.delete(queue, jobs, f"{jobs}:notify").execute()
    return Counter(map(number, others + held))


@contextmanager
def traced(url, queue):
    """Gives a function that deletes the queue and says how many messages that destroyed, and one
    that gives the sends which RabbitMQ's tracer has seen routed to it. Tracing must be on."""
    routed = set()

    def note(channel, delivery, properties, body):
        if queue in properties.headers["routed_queues"]:
            routed.add(number(body + str(properties.headers["properties"]).encode()))

    def routed_so_far():
        connection.process_data_events(time_limit=0.1)
        return routed

    with _connect(url) as connection:
        channel = connection.channel()
        tap = channel.queue_declare("", exclusive=True).method.queue
        channel.queue_bind(tap, "amq.rabbitmq.trace", "publish.#")
        channel.basic_consume(tap, note, auto_ack=True)
        # The traces would hold up a deletion that shared their connection.
        with _connect(url) as other:
            deleter = other.channel()
            yield lambda: deleter.queue_delete(queue).method.message_count, routed_so_far


def _drain_redis(url, queue):
    with redis.from_url(url) as client:
        jobs = f"queues:{queue}"
        assert client.llen(jobs) == client.llen(f"{jobs}:notify"), "a job was stored in part"
        client.delete(f"{jobs}:notify")
        for key in (queue, jobs):
            while messages := client.lpop(key, 5000):
                yield from map(number, messages)


def _connect(url):
    return pika.BlockingConnection(pika.URLParameters(f"{url}/%2F?heartbeat=0&stack_timeout=120"))


def _drain_rabbitmq(url, queue):
    found = []

    def note(channel, delivery, properties, body):
        found.append(number(body + (properties.correlation_id or "").encode()))

    with _connect(url) as connection:
        channel = connection.channel()
        count = channel.queue_declare(queue, passive=True).method.message_count
        channel.basic_consume(queue, note, auto_ack=True)
        while len(found) < count:
            connection.process_data_events(time_limit=1)
        channel.queue_delete(queue)
        connection.process_data_events()
    return found
