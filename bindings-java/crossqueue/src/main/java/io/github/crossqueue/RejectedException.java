package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The broker refused the operation. */
public final class RejectedException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public RejectedException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("rejected", message, outcome, id, cause);
    }
}
