package io.github.crossqueue;

/** The kind of broker that a message is encoded for. */
public enum Transport {
    /** RabbitMQ, over AMQP 0-9-1. */
    RABBITMQ("rabbitmq"),
    /** Redis. */
    REDIS("redis"),
    /** Azure Service Bus. */
    SERVICE_BUS("servicebus");

    final String option;

    Transport(String option) {
        this.option = option;
    }
}
