package io.github.crossqueue;

import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One report on a task. */
public final class TaskState {
    private final Received report;
    private final Reply result;
    private final Conversion conversion;

    TaskState(Reply reply, Conversion conversion) {
        this.result = reply.fork().member("result").takeOne();
        this.report = reply.fields();
        this.conversion = conversion;
    }

    /**
     * {@code PENDING}, {@code STARTED}, {@code RETRY}, {@code SUCCESS}, {@code FAILURE}, {@code REVOKED}, or a state of
     * the task's own. A task that is queued, unknown or forgotten is pending.
     */
    public String name() {
        return report.text("state");
    }

    /** Whether the state is final. */
    public boolean isReady() {
        return report.flag("ready");
    }

    /** The return value, the {@code meta} of a progress report, or the exception as a map. */
    public @Nullable Object result() {
        return report.get("result");
    }

    /** The {@link #result()}, converted as {@link AsyncResult#get(Class, Duration)} converts it. */
    public <T> @Nullable T result(Class<T> type) {
        return conversion.to(type, result.fork(), "result");
    }

    /** The worker's traceback, after a failure or before a retry. */
    public Optional<String> traceback() {
        return Optional.ofNullable(report.optionalText("traceback"));
    }

    /** When the task finished. */
    public Optional<Instant> dateDone() {
        return Optional.ofNullable(report.optionalInstant("dateDone"));
    }

    /** Shows the state, and no result. */
    @Override
    public String toString() {
        return "TaskState[" + name() + "]";
    }
}
