package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** No queue takes the message. */
public final class UnroutableException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public UnroutableException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("unroutable", message, outcome, id, cause);
    }
}
