package io.github.crossqueue;

import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Gives each form of {@link Job} options that return its own type. */
abstract sealed class JobForm<J extends Job> extends Job permits ObjectJob, HandlerJob, AliasJob {
    JobForm(Fields description) {
        super(description);
    }

    abstract J copy(Fields description);

    final J option(String name, Object value) {
        return copy(description.withIn("options", name, value));
    }

    @Override
    public J id(String id) {
        return option("id", id);
    }

    @Override
    public J queue(String queue) {
        return option("queue", queue);
    }

    @Override
    public J exchange(String exchange) {
        return option("exchange", exchange);
    }

    @Override
    public J routingKey(String routingKey) {
        return option("routingKey", routingKey);
    }

    @Override
    public J delay(Duration delay) {
        return option("delay", Fields.seconds(delay));
    }

    @Override
    public J delay(Instant due) {
        return option("delay", due);
    }

    @Override
    public J tries(int tries) {
        return option("tries", tries);
    }

    @Override
    public J backoff(Duration... waits) {
        return option("backoff", Arrays.stream(waits).map(Fields::seconds).toList());
    }

    @Override
    public J timeout(Duration timeout) {
        return option("timeout", Fields.seconds(timeout));
    }

    @Override
    public J maxExceptions(int count) {
        return option("maxExceptions", count);
    }

    @Override
    public J failOnTimeout(boolean fail) {
        return option("failOnTimeout", fail);
    }

    @Override
    public J retryUntil(Instant until) {
        return option("retryUntil", until);
    }

    @Override
    public J priority(int priority) {
        return option("priority", priority);
    }

    @Override
    public J header(String name, @Nullable Object value) {
        return copy(description.with("options", description.group("options").withEntry("headers", name, value)));
    }

    @Override
    public J messageProperty(String name, Object value) {
        return copy(
                description.with("options", description.group("options").withEntry("messageProperties", name, value)));
    }
}
