"""Tasks whose results show how data flowed through a workflow."""

import json

from testapp import app


@app.task(name="tasks.trace")
def trace(*inputs, label):
    return f"{label}({json.dumps(inputs, separators=(',', ':'))[1:-1]})".replace('"', "")


@app.task(name="tasks.odd_values")
def odd_values():
    return [float("nan"), float("-inf"), 2**70, {1: b"\xff"}]
