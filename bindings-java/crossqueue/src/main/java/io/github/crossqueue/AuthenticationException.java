package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The broker refused the credentials, or its certificate is not trusted. */
public final class AuthenticationException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public AuthenticationException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("authentication", message, outcome, id, cause);
    }
}
