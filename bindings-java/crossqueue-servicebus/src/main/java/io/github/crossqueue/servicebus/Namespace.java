package io.github.crossqueue.servicebus;

import com.azure.core.amqp.AmqpRetryOptions;
import com.azure.messaging.servicebus.ServiceBusClientBuilder;
import com.azure.messaging.servicebus.ServiceBusSenderAsyncClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** The SDK's clients, one for each queue, on one connection. None of them sends anything twice. */
final class Namespace {
    private final ServiceBusClientBuilder builder;
    private final Map<String, ServiceBusSenderAsyncClient> clients = new HashMap<>();
    private boolean closed;

    Namespace(ServiceBusClientBuilder builder, Duration timeout) {
        // Our own deadline comes first.
        this.builder = builder.retryOptions(new NoRetries().setMaxRetries(0).setTryTimeout(timeout.plusMillis(100)));
    }

    synchronized ServiceBusSenderAsyncClient client(String queue) {
        if (closed) {
            throw new IllegalStateException("the sender is closed");
        }
        return clients.computeIfAbsent(
                queue, name -> builder.sender().queueName(name).buildAsyncClient());
    }

    synchronized void close() {
        closed = true;
        clients.values().forEach(ServiceBusSenderAsyncClient::close);
    }

    /**
     * With zero retries the SDK still resends after an internal error, which it does not count. A zero delay is what
     * stops that, and its setter refuses one.
     */
    private static final class NoRetries extends AmqpRetryOptions {
        @Override
        public Duration getDelay() {
            return Duration.ZERO;
        }
    }
}
