package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** A {@link Task}, or a {@link Canvas} of them. It is immutable and reusable: each send gets fresh ids unless you set them. */
public abstract sealed class Work permits Task, Canvas {
    final Fields description;

    Work(Fields description) {
        this.description = description;
    }

    /** Sets a header, which a task sees on its request. */
    public abstract Work header(String name, @Nullable Object value);

    /** Runs {@code next} after this succeeds, with the result as its first argument. */
    public abstract Work link(Work next);

    /** Runs {@code handler} if this fails. */
    public abstract Work linkError(Work handler);

    final Fields withLink(String kind, Work other) {
        return description.withItems(kind, new Object[] {other.description});
    }
}
