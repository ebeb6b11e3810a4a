package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** A bug in Crossqueue. The JVM is unharmed. */
public final class InternalException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public InternalException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("internal", message, outcome, id, cause);
    }
}
