package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The deadline passed. */
public final class DeadlineExceededException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public DeadlineExceededException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("timeout", message, outcome, id, cause);
    }

    @Override
    public boolean isRetryable() {
        return outcome() == Outcome.NOT_STORED;
    }
}
