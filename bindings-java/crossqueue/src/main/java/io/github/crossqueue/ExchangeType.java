package io.github.crossqueue;

/** How a RabbitMQ exchange routes. */
public enum ExchangeType {
    /** To the queues bound with the message's routing key. */
    DIRECT,
    /** To the queues bound with a pattern that the routing key matches. */
    TOPIC,
    /** To every bound queue. */
    FANOUT,
    /** To the queues bound with arguments that the message's headers match. */
    HEADERS
}
