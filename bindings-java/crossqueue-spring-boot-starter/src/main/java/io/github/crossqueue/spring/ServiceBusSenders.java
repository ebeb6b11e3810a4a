package io.github.crossqueue.spring;

import static io.github.crossqueue.spring.ClientFactory.misconfigured;
import static java.util.Objects.requireNonNullElse;

import com.azure.core.credential.TokenCredential;
import io.github.crossqueue.Sender;
import io.github.crossqueue.servicebus.ServiceBusSender;
import org.springframework.beans.factory.BeanFactory;

/** Makes the sender that {@code crossqueue.celery.service-bus} describes. */
final class ServiceBusSenders {
    private ServiceBusSenders() {}

    static Sender create(CeleryProperties.ServiceBus bus, ConnectionProperties connection, BeanFactory beans) {
        ServiceBusSender.Builder builder = signIn(bus, beans);
        if (connection.timeout() != null) {
            builder.timeout(connection.timeout());
        }
        if (connection.maxQueuedBytes() != null) {
            builder.maxQueuedBytes((int) Math.min(connection.maxQueuedBytes().toBytes(), Integer.MAX_VALUE));
        }
        if (connection.resendUnknown() != null) {
            builder.resendUnknown(connection.resendUnknown());
        }
        return builder.build();
    }

    private static ServiceBusSender.Builder signIn(CeleryProperties.ServiceBus bus, BeanFactory beans) {
        String connectionString = requireNonNullElse(bus.connectionString(), "");
        String namespace = requireNonNullElse(bus.namespace(), "");
        if (namespace.isBlank()) {
            return ServiceBusSender.connectionString(connectionString);
        }
        if (!connectionString.isBlank()) {
            throw misconfigured("crossqueue.celery.service-bus takes a connection-string or a namespace, not both");
        }
        TokenCredential credential =
                beans.getBeanProvider(TokenCredential.class).getIfAvailable();
        if (credential == null) {
            throw misconfigured("crossqueue.celery.service-bus.namespace needs a TokenCredential bean,"
                    + " such as azure-identity's DefaultAzureCredential");
        }
        return ServiceBusSender.credential(namespace, credential);
    }
}
