package io.github.crossqueue;

import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A PHP object, for a property of an {@link ObjectJob}. Plain data can never pose as one. */
public final class Php {
    final char tag;
    final Object description;

    private Php(char tag, Object description) {
        this.tag = tag;
        this.description = description;
    }

    /** The case {@code name} of a PHP enum, such as {@code enumCase("App\\Enums\\Status", "Paid")}. */
    public static Php enumCase(String enumClass, String name) {
        return new Php(Tag.PHP_ENUM, Fields.of("class", enumClass).with("case", name));
    }

    /** An Eloquent model, which a job with {@code SerializesModels} loads by its id. A list of ids gives a collection. */
    public static Php model(String modelClass, Object id) {
        return model(modelClass, id, null);
    }

    /** As {@link #model(String, Object)}, on a named database connection. */
    public static Php model(String modelClass, Object id, @Nullable String connection) {
        return new Php(
                Tag.PHP_MODEL, Fields.of("class", modelClass).with("id", id).with("connection", connection));
    }

    /** An {@code Illuminate\Support\Collection} of these items. */
    public static Php collection(Collection<?> items) {
        return new Php(Tag.PHP_COLLECTION, items);
    }

    /** An {@code Illuminate\Support\Collection} with these keys and items. */
    public static Php collection(Map<?, ?> items) {
        return new Php(Tag.PHP_COLLECTION, items);
    }
}
