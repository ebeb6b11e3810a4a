"""Loaded into every worker that the lab starts, to tell the test when it consumes."""

import sys

from celery.signals import worker_ready


@worker_ready.connect
def announce(**_):
    print("ready", file=sys.__stdout__, flush=True)
