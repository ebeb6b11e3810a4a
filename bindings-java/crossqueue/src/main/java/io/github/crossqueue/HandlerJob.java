package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** A call of {@code Class@method} with the job and its data. See {@link Job#handler}. */
public final class HandlerJob extends JobForm<HandlerJob> {
    HandlerJob(Fields description) {
        super(description);
    }

    @Override
    HandlerJob copy(Fields description) {
        return new HandlerJob(description);
    }

    /** The method's second argument. */
    public HandlerJob data(@Nullable Object data) {
        return copy(description.with("data", data));
    }
}
