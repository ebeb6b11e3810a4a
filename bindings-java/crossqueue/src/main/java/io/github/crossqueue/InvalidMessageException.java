package io.github.crossqueue;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A received message cannot be decoded, or a worker could not run it. */
public final class InvalidMessageException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    private final @Nullable String consequence;

    InvalidMessageException(String message, @Nullable String id, @Nullable String consequence) {
        super("invalid_message", message, Outcome.NOT_STORED, id, null);
        this.consequence = consequence;
    }

    /** What a worker would do with the message, such as "the worker would exit". */
    public Optional<String> consequence() {
        return Optional.ofNullable(consequence);
    }
}
