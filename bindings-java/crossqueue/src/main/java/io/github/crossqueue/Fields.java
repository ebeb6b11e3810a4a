package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * An immutable map with a few known keys, which descriptions and options are made of. Null means unset. Each field links
 * to the rest, since copying an array for each would cost more.
 */
final class Fields {
    static final Fields NONE = new Fields(null, "", null);

    private final @Nullable Fields rest;
    final String name;
    final @Nullable Object value;

    private Fields(@Nullable Fields rest, String name, @Nullable Object value) {
        this.rest = rest;
        this.name = name;
        this.value = value;
    }

    static Fields of(String name, @Nullable Object value) {
        return NONE.with(name, value);
    }

    Fields with(String name, @Nullable Object value) {
        return find(name).isEmpty() ? new Fields(this, name, value) : replacing(name, value);
    }

    private Fields replacing(String known, @Nullable Object replacement) {
        return name.equals(known)
                ? new Fields(rest, name, replacement)
                : new Fields(rest().replacing(known, replacement), name, value);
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
        return find(name).value;
    }

    private Fields find(String wanted) {
        Fields field = this;
        while (!field.isEmpty() && !field.name.equals(wanted)) {
            field = field.rest();
        }
        return field;
    }

    /** The field that was set first. */
    Fields first() {
        return rest().isEmpty() ? this : rest().first();
    }

    boolean isEmpty() {
        return rest == null;
    }

    /** The fields but the one that has {@link #name}. */
    Fields rest() {
        return requireNonNull(rest);
    }

    /** A duration as the core takes it. */
    static Number seconds(Duration duration) {
        if (duration.toNanosPart() == 0) {
            return duration.toSeconds();
        }
        return duration.toSeconds() + duration.toNanosPart() / 1e9;
    }
}
