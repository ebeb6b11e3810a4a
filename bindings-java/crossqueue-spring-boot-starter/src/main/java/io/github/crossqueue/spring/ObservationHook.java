package io.github.crossqueue.spring;

import io.github.crossqueue.CrossqueueException;
import io.github.crossqueue.Outcome;
import io.github.crossqueue.SendHook;
import io.github.crossqueue.Sending;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.SenderContext;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/** Makes each send an observation, which Micrometer turns into a timer, and into a span whose headers the task carries. */
final class ObservationHook implements SendHook {
    private final ObservationRegistry registry;

    ObservationHook(ObservationRegistry registry) {
        this.registry = registry;
    }

    @Override
    public void beforeSend(Sending sending) {
        Observation observation = Observation.createNotStarted("crossqueue.send", () -> context(sending), registry)
                .contextualName("send " + sending.name())
                .lowCardinalityKeyValue("framework", sending.framework())
                .lowCardinalityKeyValue("name", sending.name())
                .start();
        sending.whenDone((id, failure) -> {
            if (id != null) {
                observation.highCardinalityKeyValue("messaging.message.id", id);
            }
            if (failure != null && !(failure instanceof CancellationException)) {
                observation.error(failure);
            }
            observation.lowCardinalityKeyValue("outcome", outcome(failure)).stop();
        });
    }

    private static SenderContext<Sending> context(Sending sending) {
        SenderContext<Sending> context = new SenderContext<>((carrier, name, value) -> sending.header(name, value));
        context.setCarrier(sending);
        context.setRemoteServiceName(sending.framework());
        return context;
    }

    private static String outcome(@Nullable Throwable failure) {
        if (failure == null) {
            return "stored";
        }
        if (failure instanceof CancellationException) {
            return "discarded";
        }
        return failure instanceof CrossqueueException own && own.outcome() == Outcome.UNKNOWN
                ? "unknown"
                : "not_stored";
    }
}
