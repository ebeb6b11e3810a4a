package io.github.crossqueue;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Why a value does not convert, on its way out of a {@link Conversion}. */
final class Misfit extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final StringBuilder path = new StringBuilder();

    Misfit(String reason, @Nullable Throwable cause) {
        super(reason, cause, false, false);
    }

    static Misfit of(@Nullable Object value, Class<?> target, @Nullable Throwable cause) {
        String found = value == null
                ? "null"
                : value instanceof Map
                        ? "map"
                        : value instanceof List ? "list" : value.getClass().getSimpleName();
        return new Misfit(
                "this " + found + " does not convert exactly to " + target.getTypeName() + "; ask for another type",
                cause);
    }

    Misfit atIndex(int index) {
        path.insert(0, "[" + index + "]");
        return this;
    }

    Misfit within(String key) {
        path.insert(0, "." + key);
        return this;
    }

    /** The error for the user, whose path starts with {@code name}. */
    CrossqueueException in(String name) {
        var error = new InvalidMessageException(name + path + ": " + getMessage(), null, null);
        error.initCause(getCause());
        return error.at(name + path);
    }
}
