package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/**
 * Converts your own classes. With Jackson it is {@code objectMapper::convertValue}.
 *
 * <p>It gets every object that Crossqueue has no form for, and also records and enums, so that their annotations hold.
 * It is called on many threads.
 */
@FunctionalInterface
public interface ValueMapper {
    /**
     * Converts {@code value} to {@code type}. For sending, the type is {@code Object.class} and the result is maps,
     * lists and plain values. For a result, the value is those and the type is the one asked for.
     */
    @Nullable
    Object convert(Object value, Class<?> type);
}
