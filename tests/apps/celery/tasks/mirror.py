"""Tasks that report what really arrived, as plain JSON that no codec can flatter."""

import json
import struct

from testapp import app

REQUEST_FIELDS = (
    *("id", "task", "root_id", "parent_id", "group", "group_index", "shadow", "origin"),
    *("eta", "expires", "timelimit", "retries", "ignore_result", "argsrepr", "kwargsrepr"),
    *("reply_to", "correlation_id", "headers", "properties", "delivery_info", "hostname"),
)


def description(value):
    """The type and repr of a value. A float adds its bits, a container its items."""
    described = {"type": type(value).__name__, "repr": repr(value)}
    if isinstance(value, float):
        described["bits"] = struct.pack(">d", value).hex()
    elif isinstance(value, list | tuple):
        described["items"] = [description(item) for item in value]
    elif isinstance(value, dict):
        described["items"] = {key: description(item) for key, item in value.items()}
    elif isinstance(value, str | bytes):
        described["hex"] = (value.encode() if isinstance(value, str) else value).hex()
    elif hasattr(value, "isoformat"):
        described["iso"] = value.isoformat()
    return described


def call_description(task, args, kwargs):
    return {
        "args": [description(arg) for arg in args],
        "kwargs": {name: description(arg) for name, arg in kwargs.items()},
        "retries": task.request.retries,
    }


@app.task(name="tasks.describe", bind=True)
def describe(self, *args, **kwargs):
    return call_description(self, args, kwargs)


@app.task(name="tasks.describe_after_retry", bind=True)
def describe_after_retry(self, *args, **kwargs):
    if self.request.retries == 0:
        # With no wait, this attempt's RETRY can overwrite the next one's result.
        raise self.retry(countdown=0.5)
    return call_description(self, args, kwargs)


@app.task(name="tasks.request", bind=True)
def request(self, *_args, **_kwargs):
    fields = {name: self.request.get(name) for name in REQUEST_FIELDS}
    return json.loads(json.dumps(fields, default=str))
