package io.github.crossqueue;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings that {@link Celery} and {@link Laravel} share.
 *
 * @param <B> the builder's own type
 */
public abstract sealed class ProducerBuilder<B extends ProducerBuilder<B>> extends ClientBuilder<B>
        permits Celery.Builder, Laravel.Builder {
    @Nullable
    Sender sender;

    final List<SendHook> hooks = new ArrayList<>();

    ProducerBuilder() {}

    /** Adds a hook, which sees each send before it is made. */
    public final B hook(SendHook hook) {
        hooks.add(hook);
        return self();
    }

    /** Carries the messages in place of a {@link #broker}. The client owns it, and closes it. */
    public final B sender(Sender sender) {
        this.sender = sender;
        return self();
    }

    /** The queue for work that names none. */
    public final B defaultQueue(String queue) {
        return option("defaultQueue", queue);
    }

    /** Fixes the clock, and makes ids count up from one in every message, so that a test can compare bytes. */
    public final B fixedClock(Instant now) {
        return option("fixed", Fields.of("now", now));
    }

    final Handle open(Native.Operation constructor, Transport transport) {
        return Handle.open(constructor, options.with("transport", transport.option), mapper);
    }
}
