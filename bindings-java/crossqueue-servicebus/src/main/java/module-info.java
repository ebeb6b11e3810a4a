/** Carries Celery tasks over Azure Service Bus. */
module io.github.crossqueue.servicebus {
    requires transitive com.azure.messaging.servicebus;
    requires transitive io.github.crossqueue;
    requires static org.jspecify;

    exports io.github.crossqueue.servicebus;
}
