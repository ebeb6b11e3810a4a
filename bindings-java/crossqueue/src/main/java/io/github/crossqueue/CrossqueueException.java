package io.github.crossqueue;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Any failure. Its text never holds credentials or task arguments. */
public abstract class CrossqueueException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String kind;
    private final Outcome outcome;
    private final @Nullable String id;
    private @Nullable String path;

    CrossqueueException(String kind, String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super(message);
        if (cause != null) {
            initCause(cause);
        }
        this.kind = kind;
        this.outcome = outcome;
        this.id = id;
    }

    /** The stable name of this kind of failure, the same in every language, such as {@code invalid_input}. */
    public final String kind() {
        return kind;
    }

    /** What became of the message, when the failure comes from a send. */
    public final Outcome outcome() {
        return outcome;
    }

    /** The id of the task, job or message concerned. */
    public final Optional<String> id() {
        return Optional.ofNullable(id);
    }

    /** Where the offending value is, such as {@code kwargs.order.lines[2]}. */
    public final Optional<String> path() {
        return Optional.ofNullable(path);
    }

    /** Whether the same call may succeed later without duplicating a message. */
    public boolean isRetryable() {
        return false;
    }

    final CrossqueueException at(@Nullable String path) {
        this.path = path;
        return this;
    }
}
