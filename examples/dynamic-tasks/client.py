"""Lists the worker's functions, runs one, and repeats it."""

from typing import Any

from celery import Celery

# The broker and the backend come from CELERY_BROKER_URL and CELERY_RESULT_BACKEND.
app = Celery()


def call(task: str, **kwargs: Any) -> Any:
    return app.send_task(task, kwargs=kwargs).get(timeout=60)


for function in call("dynamic.list")["functions"]:
    print(f"{function['name']}: {function['doc']}")

print("run:", call("dynamic.run", function="jobs.prices.with_tax", args=[1000]))

series = call(
    "dynamic.repeat", name="prices", function="jobs.prices:with_tax", every=0.5, args=[50]
)
for number in (1, 2):
    print(f"run {number}:", app.AsyncResult(f"{series['run_prefix']}{number}").get(timeout=60))
print("series:", app.AsyncResult("series:prices").state)

call("dynamic.cancel", name="prices")
print("series:", app.AsyncResult("series:prices").state)
