package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An immutable map that shares its start with the map it was made from. The later of two equal keys wins. */
final class Entries {
    private final @Nullable Entries earlier;

    /** Null when {@link #value} is an object whose own entries are added. */
    private final @Nullable String key;

    private final @Nullable Object value;

    Entries(@Nullable Entries earlier, @Nullable String key, @Nullable Object value) {
        this.earlier = earlier;
        this.key = key;
        this.value = value;
    }

    /** The one object that gives all the entries, if there is nothing to merge it with. */
    @Nullable
    Object whole() {
        return earlier == null && key == null ? value : null;
    }

    Map<?, ?> merge(Function<Object, Map<?, ?>> entriesOf) {
        Deque<Entries> parts = new ArrayDeque<>();
        for (Entries part = this; part != null; part = part.earlier) {
            parts.addFirst(part);
        }
        Map<Object, @Nullable Object> merged = new LinkedHashMap<>();
        for (Entries part : parts) {
            if (part.key == null) {
                merged.putAll(entriesOf.apply(requireNonNull(part.value)));
            } else {
                merged.put(part.key, part.value);
            }
        }
        return merged;
    }
}
