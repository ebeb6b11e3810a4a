package io.github.crossqueue;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A workflow of tasks and other workflows, nested in any way. Every method returns a changed copy. */
public final class Canvas extends Work {
    private Canvas(Fields description) {
        super(description);
    }

    /** Runs the steps in turn. Each takes the result of the one before as its first argument, unless it is immutable. */
    public static Canvas chain(List<? extends Work> steps) {
        return new Canvas(of("chain", steps));
    }

    /** See {@link #chain(List)}. */
    public static Canvas chain(Work... steps) {
        return chain(List.of(steps));
    }

    /** Runs the members side by side. The result is the list of theirs. */
    public static Canvas group(List<? extends Work> members) {
        return new Canvas(of("group", members));
    }

    /** See {@link #group(List)}. */
    public static Canvas group(Work... members) {
        return group(List.of(members));
    }

    /** Runs the members side by side, then {@code body} with the list of their results. It needs a Redis backend. */
    public static Canvas chord(List<? extends Work> members, Work body) {
        return new Canvas(of("chord", members).with("body", body.description));
    }

    private static Fields of(String kind, List<? extends Work> parts) {
        return Fields.NONE.withItems(
                kind, parts.stream().map(part -> part.description).toArray());
    }

    /** The id of a group, or of the last step of a chain or chord. */
    public Canvas id(String id) {
        return new Canvas(description.withIn("options", "id", id));
    }

    /** The queue of every task in it that names none. */
    public Canvas queue(String queue) {
        return new Canvas(description.withIn("options", "queue", queue));
    }

    /** Sets a header on every task in it that has none of that name. */
    @Override
    public Canvas header(String name, @Nullable Object value) {
        return new Canvas(
                description.with("options", description.group("options").withEntry("headers", name, value)));
    }

    @Override
    public Canvas link(Work next) {
        return new Canvas(withLink("link", next));
    }

    @Override
    public Canvas linkError(Work handler) {
        return new Canvas(withLink("linkError", handler));
    }

    /** Shows the kind, and no argument. */
    @Override
    public String toString() {
        return "Canvas[" + description.first().name + "]";
    }
}
