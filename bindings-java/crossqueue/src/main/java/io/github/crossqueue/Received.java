package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map that the core sent, whose keys and types are known. */
record Received(Map<String, @Nullable Object> entries) {
    static Received of(@Nullable Object map) {
        return new Received(asMap(map));
    }

    @SuppressWarnings("unchecked") // The reader builds maps with text keys only.
    static Map<String, @Nullable Object> asMap(@Nullable Object map) {
        return map == null ? Map.of() : (Map<String, @Nullable Object>) map;
    }

    @SuppressWarnings("unchecked") // Every list is a list of objects.
    static List<@Nullable Object> asList(@Nullable Object list) {
        return list == null ? List.of() : (List<@Nullable Object>) list;
    }

    @Nullable
    Object get(String key) {
        return entries.get(key);
    }

    String text(String key) {
        return requireNonNull(optionalText(key), key);
    }

    @Nullable
    String optionalText(String key) {
        return (String) entries.get(key);
    }

    boolean flag(String key) {
        return Boolean.TRUE.equals(entries.get(key));
    }

    long number(String key) {
        return ((Number) requireNonNull(entries.get(key), key)).longValue();
    }

    @Nullable
    Instant optionalInstant(String key) {
        return entries.get(key) instanceof OffsetDateTime time ? time.toInstant() : null;
    }

    Map<String, @Nullable Object> map(String key) {
        return Collections.unmodifiableMap(asMap(entries.get(key)));
    }

    List<@Nullable Object> list(String key) {
        return asList(entries.get(key));
    }
}
