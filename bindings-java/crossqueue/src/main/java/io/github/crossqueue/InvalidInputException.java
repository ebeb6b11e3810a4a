package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** A description or value was refused before anything was sent. {@link #path()} says which. */
public final class InvalidInputException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public InvalidInputException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("invalid_input", message, outcome, id, cause);
    }
}
