package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An immutable map with a few known keys, which descriptions and options are made of. Null means unset. */
final class Fields {
    static final Fields NONE = new Fields(new Object[0]);

    /** Names and values, in turn. */
    private final @Nullable Object[] slots;

    private Fields(@Nullable Object[] slots) {
        this.slots = slots;
    }

    static Fields of(String name, @Nullable Object value) {
        return NONE.with(name, value);
    }

    Fields with(String name, @Nullable Object value) {
        int index = indexOf(name);
        @Nullable Object[] copy = Arrays.copyOf(slots, Math.max(slots.length, 2 * index + 2));
        copy[2 * index] = name;
        copy[2 * index + 1] = value;
        return new Fields(copy);
    }

    /** Sets a field of the nested fields {@code group}. */
    Fields withIn(String group, String name, @Nullable Object value) {
        return with(group, group(group).with(name, value));
    }

    /** Adds to the list {@code name}. */
    Fields withItems(String name, @Nullable Object[] more) {
        return with(name, new Items((Items) get(name), more));
    }

    /** Adds an entry to the map {@code name}. */
    Fields withEntry(String name, String key, @Nullable Object value) {
        return with(name, new Entries((Entries) get(name), requireNonNull(key, "name"), value));
    }

    /** Adds all the entries of a map, record or mapped object to the map {@code name}. */
    Fields withEntries(String name, Object source) {
        return with(name, new Entries((Entries) get(name), null, requireNonNull(source, name)));
    }

    Fields group(String name) {
        return get(name) instanceof Fields fields ? fields : NONE;
    }

    @Nullable
    Object get(String name) {
        int index = indexOf(name);
        return index < size() ? value(index) : null;
    }

    private int indexOf(String name) {
        int index = 0;
        while (index < size() && !name.equals(name(index))) {
            index++;
        }
        return index;
    }

    int size() {
        return slots.length / 2;
    }

    String name(int index) {
        return (String) requireNonNull(slots[2 * index]);
    }

    @Nullable
    Object value(int index) {
        return slots[2 * index + 1];
    }

    /** A duration as the core takes it. */
    static Number seconds(Duration duration) {
        if (duration.toNanosPart() == 0) {
            return duration.toSeconds();
        }
        return duration.toSeconds() + duration.toNanosPart() / 1e9;
    }
}
