package io.github.crossqueue;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Something that lives in the core, named by an id, so that using it after it is freed is an error and no crash. */
final class Handle {
    private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 8;

    /** For the calls that need no object. */
    static final Handle NONE = new Handle(0, null, LARGEST_ARRAY, LARGEST_ARRAY);

    private final long id;
    private final @Nullable ValueMapper mapper;
    private final long maxMessageBytes;
    private final int maxUnits;

    /** Holds the cleaner, whose thread starts only when the first handle is made. */
    private static final class Cleaning {
        static final Cleaner CLEANER = Cleaner.create();
    }

    private Handle(long id, @Nullable ValueMapper mapper, long maxMessageBytes, long maxUnits) {
        this.id = id;
        this.mapper = mapper;
        this.maxMessageBytes = maxMessageBytes;
        this.maxUnits = (int) Math.min(maxUnits, LARGEST_ARRAY);
        if (id != 0) {
            Cleaning.CLEANER.register(this, () -> Native.release(id));
        }
    }

    /** Makes a client or an encoder, which answers with its id and the bounds of its requests. */
    static Handle open(Native.Operation constructor, Object options, @Nullable ValueMapper mapper) {
        Reply reply = NONE.call(constructor, options);
        return new Handle(reply.number(), mapper, reply.number(), reply.number());
    }

    /** Takes charge of something that this object made. */
    Handle adopt(long childId) {
        return new Handle(childId, mapper, maxMessageBytes, maxUnits);
    }

    long id() {
        return id;
    }

    Conversion conversion() {
        return Conversion.with(mapper);
    }

    /** An operation that is over when it returns. */
    Reply call(Native.Operation operation, @Nullable Object request) {
        return call(operation, 0, request, Reply::detached);
    }

    /** An operation that completes later. */
    Pending start(Native.Operation operation, @Nullable Object request) {
        return start(operation, request, false);
    }

    /** As {@link #start}, for a caller that will block on it. It may have completed when this returns. */
    Pending run(Native.Operation operation, @Nullable Object request) {
        return start(operation, request, true);
    }

    Pending start(Native.Operation operation, @Nullable Object request, boolean blocking) {
        return new Pending(this, operation, request, blocking);
    }

    /** The reply lasts only while {@code read} runs. */
    <T> T call(Native.Operation operation, long token, @Nullable Object request, Function<Reply, T> read) {
        NativeLibrary.ensureLoaded();
        try (RequestBuffer buffer = RequestBuffer.take(maxUnits)) {
            ValueWriter writer = new ValueWriter(buffer, mapper);
            try {
                writer.write(request);
            } catch (RequestBuffer.Overflow e) {
                buffer.clear();
                buffer.number(Tag.TOO_LARGE, maxMessageBytes);
            }
            try {
                return read.apply(buffer.submit(operation, id, token).checked());
            } catch (InvalidInputException e) {
                e.initCause(writer.cause());
                throw e;
            }
        } finally {
            Reference.reachabilityFence(this);
            Reference.reachabilityFence(request);
        }
    }

    /** Frees it now. Any later call fails as closed. */
    void release() {
        Native.release(id);
    }

    /** Runs the closing operation and waits for it, unless the object is closed already. */
    void close(Native.Operation closing) {
        try {
            Pending pending = start(closing, null);
            // A thread that is being shut down by an interrupt must still flush. The deadline bounds the wait.
            pending.pauseIf(true);
            pending.await();
        } catch (ClosedException e) {
            // Closing twice is allowed.
        }
    }
}
