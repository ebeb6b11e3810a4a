"""Times Celery's own client. Each input line asks for a round, and gets its sends a second."""

import json
import sys
import time

from celery import Celery


def main() -> None:
    broker, queue, payload = sys.argv[1:]
    kwargs = json.loads(payload)
    app = Celery(broker=broker)
    app.conf.broker_transport_options = {"confirm_publish": True}
    with app.producer_or_acquire() as producer:
        for line in sys.stdin:
            count = int(line)
            start = time.perf_counter()
            for _ in range(count):
                app.send_task("tasks.bench", kwargs=kwargs, queue=queue, producer=producer)
            print(count / (time.perf_counter() - start), flush=True)


if __name__ == "__main__":
    main()
