package io.github.crossqueue.spring;

import static org.springframework.util.StringUtils.hasText;

import io.github.crossqueue.Celery;
import io.github.crossqueue.ConfigurationException;
import io.github.crossqueue.Laravel;
import io.github.crossqueue.Outcome;
import io.github.crossqueue.ProducerBuilder;
import io.github.crossqueue.SendHook;
import io.github.crossqueue.Sender;
import io.github.crossqueue.Transport;
import io.github.crossqueue.ValueMapper;
import io.micrometer.observation.ObservationRegistry;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.util.ClassUtils;

/** Builds the clients from their properties, and from the beans and libraries that the application has. */
final class ClientFactory {
    private final BeanFactory beans;

    ClientFactory(BeanFactory beans) {
        this.beans = beans;
    }

    Celery celery(CeleryProperties properties) {
        Celery.Builder builder = Celery.builder()
                .option("backend", hasText(properties.backend()) ? properties.backend() : null)
                .option("defaultQueue", properties.defaultQueue())
                .option("backendKeyPrefix", properties.backendKeyPrefix())
                .option("resultExpires", properties.resultExpires())
                .option("plainValues", properties.plainValues())
                .option("consumerTimeout", properties.consumerTimeout())
                .option("keyPrefix", properties.keyPrefix())
                .option("prioritySteps", properties.prioritySteps())
                .option("prioritySeparator", properties.prioritySeparator())
                .option("visibilityTimeout", properties.visibilityTimeout())
                .option("origin", properties.origin())
                .option("queueNamePrefix", properties.serviceBus().queueNamePrefix());
        if (properties.serviceBus().dottedQueueNames() != null) {
            builder.dottedQueueNames(properties.serviceBus().dottedQueueNames());
        }
        for (CeleryProperties.Route route : properties.routes()) {
            if (route.task() == null || route.queue() == null) {
                throw misconfigured("each of crossqueue.celery.routes needs a task and a queue");
            }
            builder.route(route.task(), route.queue());
        }
        properties.connection().applyTo(builder);
        properties.queueSettings().applyTo(builder);
        properties.limits().applyTo(builder);
        Sender own = bean(Sender.class);
        Sender sender = own == null ? serviceBus(properties) : own;
        if (own == null) {
            builder.option("broker", properties.broker());
        }
        if (sender != null) {
            builder.sender(sender);
        }
        integrate(builder, properties.afterCommit());
        beans.getBeanProvider(CeleryCustomizer.class).orderedStream().forEach(each -> each.customize(builder));
        return build(CeleryProperties.PREFIX, builder::build);
    }

    Laravel laravel(LaravelProperties properties) {
        Laravel.Builder builder = Laravel.builder()
                .option("prefix", properties.prefix())
                .option("defaultQueue", properties.defaultQueue())
                .option("appKey", properties.appKey())
                .option("cipher", properties.cipher())
                .option("dateClass", properties.dateClass());
        properties.queueSettings().applyTo(builder);
        properties.limits().applyTo(builder);
        Sender sender = bean(Sender.class);
        // Laravel has no workers on Service Bus, so such a sender is meant for Celery alone.
        if (sender != null && sender.transport() != Transport.SERVICE_BUS) {
            builder.sender(sender);
        } else {
            properties.connection().applyTo(builder.option("broker", properties.broker()));
        }
        integrate(builder, properties.afterCommit());
        beans.getBeanProvider(LaravelCustomizer.class).orderedStream().forEach(each -> each.customize(builder));
        return build(LaravelProperties.PREFIX, builder::build);
    }

    private @Nullable Sender serviceBus(CeleryProperties properties) {
        CeleryProperties.ServiceBus bus = properties.serviceBus();
        if (!hasText(bus.connectionString()) && !hasText(bus.namespace())) {
            return null;
        }
        if (!has("io.github.crossqueue.servicebus.ServiceBusSender")) {
            throw misconfigured("crossqueue.celery.service-bus needs the dependency"
                    + " io.github.crossqueue:crossqueue-servicebus");
        }
        return ServiceBusSenders.create(bus, properties.connection(), beans);
    }

    /** Each optional library is named only in a class of its own, which is not loaded without it. */
    private void integrate(ProducerBuilder<?> builder, boolean afterCommit) {
        ValueMapper mapper = bean(ValueMapper.class);
        if (mapper == null && has("tools.jackson.databind.ObjectMapper")) {
            mapper = JacksonMappers.Version3.find(beans);
        }
        if (mapper == null && has("com.fasterxml.jackson.databind.ObjectMapper")) {
            mapper = JacksonMappers.Version2.find(beans);
        }
        if (mapper != null) {
            builder.mapper(mapper);
        }
        ObservationRegistry observations = bean(ObservationRegistry.class);
        if (observations != null) {
            builder.hook(new ObservationHook(observations));
        }
        if (has("io.opentelemetry.api.trace.Span")) {
            builder.hook(new OpenTelemetryHook());
        }
        if (afterCommit && has("org.springframework.transaction.support.TransactionSynchronization")) {
            builder.hook(AfterCommit.hook());
        }
        beans.getBeanProvider(SendHook.class).orderedStream().forEach(builder::hook);
    }

    private <T> @Nullable T bean(Class<T> type) {
        return beans.getBeanProvider(type).getIfAvailable();
    }

    private static boolean has(String className) {
        return ClassUtils.isPresent(className, ClientFactory.class.getClassLoader());
    }

    private static <T> T build(String prefix, Supplier<T> builder) {
        try {
            return builder.get();
        } catch (ConfigurationException e) {
            throw new ConfigurationException(prefix + ": " + e.getMessage(), Outcome.NOT_STORED, null, e.getCause());
        }
    }

    static ConfigurationException misconfigured(String message) {
        return new ConfigurationException(message, Outcome.NOT_STORED, null, null);
    }
}
