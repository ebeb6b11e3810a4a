"""A stock Celery app. Its broker and backend come from Celery's own environment variables."""

import json
import os
import pkgutil

import tasks
from celery import Celery

app = Celery(include=[f"tasks.{module.name}" for module in pkgutil.iter_modules(tasks.__path__)])
app.conf.broker_connection_retry_on_startup = True
app.conf.update(json.loads(os.environ.get("LAB_CELERY_CONFIG", "{}")))
