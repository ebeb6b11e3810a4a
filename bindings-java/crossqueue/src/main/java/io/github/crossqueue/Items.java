package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** An immutable list that shares its start with the list it was made from, so that adding in a loop stays linear. */
final class Items {
    private final @Nullable Items earlier;
    private final @Nullable Object[] added;
    private final int size;

    Items(@Nullable Items earlier, @Nullable Object[] added) {
        this.earlier = earlier;
        this.added = added;
        this.size = added.length + (earlier == null ? 0 : earlier.size);
    }

    /** The items, in an array that the caller must not change. */
    @Nullable
    Object[] toArray() {
        if (earlier == null) {
            return added;
        }
        @Nullable Object[] all = new Object[size];
        for (Items part = this; part != null; part = part.earlier) {
            System.arraycopy(part.added, 0, all, part.size - part.added.length, part.added.length);
        }
        return all;
    }
}
