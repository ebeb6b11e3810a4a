"""The test app under OpenTelemetry's stock instrumentation, which exports nothing."""

from celery.signals import worker_process_init
from opentelemetry import trace
from opentelemetry.instrumentation.celery import CeleryInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from testapp import app


@worker_process_init.connect(weak=False)
def instrument(**_):
    trace.set_tracer_provider(TracerProvider())
    CeleryInstrumentor().instrument()


@app.task(name="tasks.span")
def span(*_previous):
    """The span that the instrumentation opened for this run."""
    current = trace.get_current_span()
    return {
        "name": current.name,
        "trace_id": trace.format_trace_id(current.context.trace_id),
        "parent_id": current.parent and trace.format_span_id(current.parent.span_id),
    }
