package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** A named message that the app routes to a class. See {@link Job#alias}. */
public final class AliasJob extends JobForm<AliasJob> {
    AliasJob(Fields description) {
        super(description);
    }

    @Override
    AliasJob copy(Fields description) {
        return new AliasJob(description);
    }

    /** The data, whose entries become the class's constructor arguments. */
    public AliasJob data(@Nullable Object data) {
        return copy(description.with("data", data));
    }
}
