package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The client was closed. */
public final class ClosedException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public ClosedException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("closed", message, outcome, id, cause);
    }
}
