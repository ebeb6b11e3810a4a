"""Run with `celery --app report_worker worker --queues reports`.

pip install "celery[redis]>=5.7" "kombu[azureservicebus]"
export CELERY_BROKER_URL=azureservicebus://POLICY:KEY@NAMESPACE
export CELERY_RESULT_BACKEND=redis://localhost
"""

from datetime import date

from celery import Celery

app = Celery()
# A retry waits in the worker, under its lock, and would be delivered again once that ran out.
app.conf.broker_transport_options = {"use_lock_renewal": True}


@app.task(name="tasks.generate_report", autoretry_for=(OSError,), default_retry_delay=120)
def generate_report(customer: str, month: date, file_format: str = "pdf") -> str:
    """Returns where the report was put."""
    return f"reports/{customer}/{month:%Y-%m}.{file_format}"
