"""Run with `celery --app worker worker`. Files in jobs/ can change while it runs."""

from celery import Celery

# The broker and the backend come from CELERY_BROKER_URL and CELERY_RESULT_BACKEND.
app = Celery(include=["dynamic_tasks"])
app.conf.dynamic_packages = ["jobs"]
