package io.github.crossqueue.spring;

import static java.time.temporal.ChronoUnit.SECONDS;

import io.github.crossqueue.ClientBuilder;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.util.unit.DataSize;

/**
 * How a client reaches its broker.
 *
 * @param timeout Deadline of each send.
 * @param healthTimeout Deadline of a health check.
 * @param caFile Path of a PEM file of the authorities to trust, in place of the system's.
 * @param certFile Path of a PEM file with the client's certificate.
 * @param keyFile Path of a PEM file with the client's key.
 * @param heartbeat Heartbeat interval. A connection that is silent for twice as long is replaced.
 * @param maxQueuedBytes How much may wait to be sent before a send makes its caller wait.
 * @param resendUnknown Whether a send whose outcome is unknown is sent again, which can duplicate it.
 * @param masterName Name of the Redis master, for sentinel:// URLs.
 * @param sentinelPassword Password of the Sentinels themselves.
 * @param waitReplicas How many Redis replicas must have a message before it counts as stored.
 */
public record ConnectionProperties(
        @DurationUnit(SECONDS) @Nullable Duration timeout,
        @DurationUnit(SECONDS) @DefaultValue("5s") Duration healthTimeout,
        @Nullable String caFile,
        @Nullable String certFile,
        @Nullable String keyFile,
        @DurationUnit(SECONDS) @Nullable Duration heartbeat,
        @Nullable DataSize maxQueuedBytes,
        @Nullable Boolean resendUnknown,
        @Nullable String masterName,
        @Nullable String sentinelPassword,
        @Nullable Integer waitReplicas) {
    void applyTo(ClientBuilder<?> builder) {
        builder.option("timeout", timeout)
                .option("caFile", caFile)
                .option("certFile", certFile)
                .option("keyFile", keyFile)
                .option("heartbeat", heartbeat)
                .option("maxQueuedBytes", maxQueuedBytes == null ? null : maxQueuedBytes.toBytes())
                .option("resendUnknown", resendUnknown)
                .option("masterName", masterName)
                .option("sentinelPassword", sentinelPassword)
                .option("waitReplicas", waitReplicas);
    }

    /** Shows no password. */
    @Override
    public String toString() {
        return "ConnectionProperties";
    }
}
