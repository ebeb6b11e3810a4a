package io.github.crossqueue;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** An instance of an ordinary job class, as {@code dispatch()} would queue it. See {@link Job#of}. */
public final class ObjectJob extends JobForm<ObjectJob> {
    ObjectJob(Fields description) {
        super(description);
    }

    @Override
    ObjectJob copy(Fields description) {
        return new ObjectJob(description);
    }

    /** Sets a property, whatever its visibility. See {@link Php} for enums, models and collections. */
    public ObjectJob property(String name, @Nullable Object value) {
        return copy(description.withEntry("properties", name, value));
    }

    /** Sets a property for each entry of a map, a record or an object that the mapper makes a map of. */
    public ObjectJob properties(Object values) {
        return copy(description.withEntries("properties", values));
    }

    /** Adds jobs that run in turn once this one has succeeded. */
    public ObjectJob chain(ObjectJob... next) {
        return copy(description.withItems(
                "chain", Arrays.stream(next).map(job -> job.description).toArray()));
    }

    /** Encrypts it with the client's {@code appKey}, as {@code ShouldBeEncrypted} does. */
    public ObjectJob encrypted() {
        return option("encrypted", true);
    }

    /** The PHP class of its instants, in place of the client's. */
    public ObjectJob dateClass(String phpClass) {
        return option("dateClass", phpClass);
    }

    /** Whether it is dropped, and not failed, when one of its models is gone. */
    public ObjectJob deleteWhenMissingModels(boolean delete) {
        return option("deleteWhenMissingModels", delete);
    }
}
