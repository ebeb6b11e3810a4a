"""Times Celery's own client. Each input line names a round, and gets its nanoseconds a task."""

import json
import sys
import time

from celery import Celery

app = Celery(broker=sys.argv[1])
app.conf.broker_transport_options = {"confirm_publish": True}


def send(queue, kwargs, count):
    with app.producer_or_acquire() as producer:
        start = time.perf_counter_ns()
        for _ in range(count):
            app.send_task("tasks.bench", kwargs=kwargs, queue=queue, producer=producer)
        return (time.perf_counter_ns() - start) / count


for line in sys.stdin:
    name, arguments = json.loads(line)
    print({"send": send}[name](*arguments), flush=True)
