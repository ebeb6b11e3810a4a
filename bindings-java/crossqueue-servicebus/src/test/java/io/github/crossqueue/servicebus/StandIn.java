package io.github.crossqueue.servicebus;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** The stand-in that {@code lab servicebus} runs beside this JVM. */
final class StandIn {
    static final Duration PATIENCE = Duration.ofMinutes(2);
    static final String CONNECTION_STRING = System.getenv("LAB_SERVICEBUS_CONNECTION_STRING");
    private static final ObjectMapper JSON = new ObjectMapper().registerModule(new JavaTimeModule());

    /** The message ids of each transfer that arrived, and the messages that were stored. */
    record History(List<List<String>> transfers, List<Story> messages) {
        List<String> ids() {
            return messages.stream().map(Story::messageId).toList();
        }

        Story of(String id) {
            return messages.get(ids().indexOf(id));
        }
    }

    record Story(String messageId, Instant scheduledAt, List<Instant> deliveredAt, int renewals, boolean completed) {}

    private StandIn() {}

    /** Each test class calls it first, so that no SDK code runs where there is a network. */
    static void requireIsolation() throws SocketException {
        assertThat(NetworkInterface.networkInterfaces())
                .as("run these tests with Maven, which starts them under `lab servicebus`")
                .allMatch(network -> network.getName().equals("lo"));
    }

    static ServiceBusSender.Builder sender() {
        return ServiceBusSender.connectionString(CONNECTION_STRING).timeout(PATIENCE);
    }

    static String newName() {
        return "q" + UUID.randomUUID();
    }

    /** A new queue, whose first transfers meet these faults. */
    static String queue(String... faults) {
        return queue(newName(), Map.of("faults", List.of(faults)));
    }

    static String queue(String name, Map<String, Object> settings) {
        try {
            HttpURLConnection request = request(name);
            request.setRequestMethod("PUT");
            request.setDoOutput(true);
            JSON.writeValue(request.getOutputStream(), settings);
            request.getInputStream().close();
            return name;
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static History history(String queue) {
        try {
            return JSON.readValue(request(queue).getInputStream(), History.class);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static void await(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            assertThat(System.nanoTime() - deadline).as("waiting for " + what).isNegative();
            LockSupport.parkNanos(Duration.ofMillis(20).toNanos());
        }
    }

    private static HttpURLConnection request(String queue) throws IOException {
        URI uri = URI.create(System.getenv("LAB_SERVICEBUS_CONTROL_URL") + "/" + queue);
        return (HttpURLConnection) uri.toURL().openConnection();
    }
}
