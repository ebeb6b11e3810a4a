package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The broker could not be reached, or the connection was lost. */
public final class ConnectionException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public ConnectionException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("connection", message, outcome, id, cause);
    }

    @Override
    public boolean isRetryable() {
        return outcome() == Outcome.NOT_STORED;
    }
}
