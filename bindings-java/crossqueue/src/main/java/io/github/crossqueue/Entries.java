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
    /** Up to here, comparing each key with the others costs less than a map. */
    private static final int FEW = 8;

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

    /** Its keys and values in turn, if they are a few that were set one by one, and no key was set twice. */
    @Nullable
    Object @Nullable [] distinct() {
        int count = 0;
        for (Entries part = this; part != null; part = part.earlier) {
            if (part.key == null || ++count > FEW || (part.earlier != null && part.earlier.sets(part.key))) {
                return null;
            }
        }
        @Nullable Object[] slots = new Object[2 * count];
        for (Entries part = this; part != null; part = part.earlier) {
            count--;
            slots[2 * count] = part.key;
            slots[2 * count + 1] = part.value;
        }
        return slots;
    }

    private boolean sets(String name) {
        Entries part = this;
        while (part != null && !name.equals(part.key)) {
            part = part.earlier;
        }
        return part != null;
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
