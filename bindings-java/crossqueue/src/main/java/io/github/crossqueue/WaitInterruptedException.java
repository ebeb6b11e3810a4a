package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The thread was interrupted while it waited, and its interrupt flag is set again. A send goes on without it. */
public final class WaitInterruptedException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public WaitInterruptedException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("interrupted", message, outcome, id, cause);
    }
}
