package io.github.crossqueue;

import java.util.function.Function;

/**
 * Makes the exact messages that a client would send, with no I/O. It is thread-safe, and needs no closing.
 *
 * @param <T> {@link Work} for Celery, or {@link Job} for Laravel
 */
public final class Encoder<T> {
    private final Handle encoder;
    private final Native.Operation encode;
    private final Function<T, Fields> description;

    Encoder(Handle encoder, Native.Operation encode, Function<T, Fields> description) {
        this.encoder = encoder;
        this.encode = encode;
        this.description = description;
    }

    /**
     * The steps that put {@code work} on the broker.
     *
     * @throws InvalidInputException if a worker could not run it as described
     */
    public Plan encode(T work) {
        return encoder.call(encode, 0, description.apply(work), Plans::read);
    }
}
