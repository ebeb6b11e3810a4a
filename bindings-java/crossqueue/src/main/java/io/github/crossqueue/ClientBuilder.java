package io.github.crossqueue;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The settings that every client has. What is not set has the core's default. A builder is not thread-safe, and a wrong
 * setting is reported when it builds.
 *
 * @param <B> the builder's own type
 */
public abstract sealed class ClientBuilder<B extends ClientBuilder<B>>
        permits ProducerBuilder, Publisher.Builder, Consumer.Builder {
    Fields options = Fields.NONE;

    @Nullable
    ValueMapper mapper;

    ClientBuilder() {}

    @SuppressWarnings("unchecked") // The class is sealed, and each subclass names itself.
    final B self() {
        return (B) this;
    }

    /** Sets any option by the name that it has in every language. Durations are seconds, and null unsets it. */
    public final B option(String name, @Nullable Object value) {
        options = options.with(name, value instanceof Duration duration ? Fields.seconds(duration) : value);
        return self();
    }

    /** Converts your own classes, and records and enums. With Jackson: {@code mapper(objectMapper::convertValue)}. */
    public final B mapper(ValueMapper mapper) {
        this.mapper = mapper;
        return self();
    }

    /** The broker's URL, as Celery reads it. */
    public final B broker(String url) {
        return option("broker", url);
    }

    /** Several URLs of one broker, tried in turn. */
    public final B broker(List<String> urls) {
        return option("broker", List.copyOf(urls));
    }

    /** The deadline of each send, and of other calls that take none. */
    public final B timeout(Duration timeout) {
        return option("timeout", timeout);
    }

    /** A PEM file of the authorities to trust, in place of the system's. */
    public final B caFile(Path file) {
        return option("caFile", file.toString());
    }

    /** PEM files of a client certificate and its key. */
    public final B clientCertificate(Path certificate, Path key) {
        return option("certFile", certificate.toString()).option("keyFile", key.toString());
    }

    /** RabbitMQ's heartbeat interval. */
    public final B heartbeat(Duration interval) {
        return option("heartbeat", interval);
    }

    /** How many bytes may wait to be sent before a send makes its caller wait. */
    public final B maxQueuedBytes(long bytes) {
        return option("maxQueuedBytes", bytes);
    }

    /** Whether a send whose outcome is unknown is sent again, which can duplicate it. */
    public final B resendUnknown(boolean resend) {
        return option("resendUnknown", resend);
    }

    /** The name of the Redis master, for {@code sentinel://} URLs. */
    public final B masterName(String name) {
        return option("masterName", name);
    }

    /** The password of the Sentinels themselves. The one in the URL is the master's. */
    public final B sentinelPassword(String password) {
        return option("sentinelPassword", password);
    }

    /** How many Redis replicas must have a message before it counts as stored. */
    public final B waitReplicas(int replicas) {
        return option("waitReplicas", replicas);
    }

    /** How a missing RabbitMQ queue is created. */
    public final B queueSettings(QueueSettings settings) {
        return option("queueSettings", settings.fields);
    }

    /** The largest encoded message. */
    public final B maxMessageBytes(long bytes) {
        return option("maxMessageBytes", bytes);
    }

    /** The largest body after decompression. */
    public final B maxDecompressedBytes(long bytes) {
        return option("maxDecompressedBytes", bytes);
    }

    /** The deepest nesting of lists and maps. */
    public final B maxDepth(int levels) {
        return option("maxDepth", levels);
    }
}
