"""Calls a Laravel job as a Celery task, with Celery's own client.

php artisan queue:work inbox
python client.py redis://localhost
"""

import sys

from celery import Celery

app = Celery(broker=sys.argv[1], backend=sys.argv[1])
result = app.send_task("orders.import", kwargs={"order_id": 44}, queue="orders")
print("Python got", result.get(timeout=120))
