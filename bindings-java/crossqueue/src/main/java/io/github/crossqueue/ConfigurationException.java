package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** The client's settings are wrong, or do not allow this call. */
public final class ConfigurationException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    /** The message names the cause and the remedy; {@code id} is that of the task, job or message concerned. */
    public ConfigurationException(String message, Outcome outcome, @Nullable String id, @Nullable Throwable cause) {
        super("configuration", message, outcome, id, cause);
    }
}
