"""Times Celery's own client. Each input line names a round, and gets its time in nanoseconds."""

import json
import sys
import time

from celery import Celery

app = Celery(broker=sys.argv[1], backend=sys.argv[2] or None)
app.conf.broker_transport_options = {"confirm_publish": True}


def send(queue, kwargs, count):
    with app.producer_or_acquire() as producer:
        start = time.perf_counter_ns()
        for _ in range(count):
            app.send_task("tasks.bench", kwargs=kwargs, queue=queue, producer=producer)
        return (time.perf_counter_ns() - start) / count


def join(ids):
    start = time.perf_counter_ns()
    results = app.ResultSet([app.AsyncResult(task_id) for task_id in ids])
    values = results.join_native(timeout=300, interval=0.001)
    elapsed = time.perf_counter_ns() - start
    assert values == list(range(len(ids)))
    return elapsed


for line in sys.stdin:
    name, arguments = json.loads(line)
    print({"send": send, "join": join}[name](*arguments), flush=True)
