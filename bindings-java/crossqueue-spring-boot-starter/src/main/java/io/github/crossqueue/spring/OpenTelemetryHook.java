package io.github.crossqueue.spring;

import io.github.crossqueue.SendHook;
import io.github.crossqueue.Sending;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;

/** Carries the current span of an application that traces without Micrometer, as under OpenTelemetry's Java agent. */
final class OpenTelemetryHook implements SendHook {
    @Override
    public void beforeSend(Sending sending) {
        W3CTraceContextPropagator.getInstance()
                .inject(Context.current(), sending, (carrier, name, value) -> sending.header(name, value));
    }
}
