package io.github.crossqueue.spring;

import io.github.crossqueue.CrossqueueException;
import java.time.Duration;
import java.util.Map;
import java.util.function.Predicate;

/** The result of a health check, in terms that the health APIs of both Boot versions take. */
record HealthReport(String status, Map<String, String> details) {
    static HealthReport of(Predicate<Duration> checkHealth, ConnectionProperties connection) {
        try {
            return checkHealth.test(connection.healthTimeout())
                    ? new HealthReport("UP", Map.of())
                    : new HealthReport("UNKNOWN", Map.of("reason", "a sender carries the messages, and is not asked"));
        } catch (CrossqueueException e) {
            return new HealthReport("DOWN", Map.of("kind", e.kind(), "error", String.valueOf(e.getMessage())));
        }
    }
}
