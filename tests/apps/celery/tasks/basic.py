"""Tasks that compute, wait and fail."""

import time

from testapp import app


@app.task(name="tasks.add")
def add(x, y, scale=1):
    return (x + y) * scale


@app.task(name="tasks.sum")
def total(numbers):
    return sum(numbers)


@app.task(name="tasks.echo")
def echo(value):
    return value


@app.task(name="tasks.fail")
def fail(message="failed on purpose"):
    raise ValueError(message)


@app.task(name="tasks.sleep")
def sleep(seconds):
    time.sleep(seconds)
    return seconds


@app.task(name="tasks.progress", bind=True)
def progress(self, steps, pause=0.1):
    for done in range(1, steps + 1):
        self.update_state(state="PROGRESS", meta={"done": done, "total": steps})
        time.sleep(pause)
    return steps
