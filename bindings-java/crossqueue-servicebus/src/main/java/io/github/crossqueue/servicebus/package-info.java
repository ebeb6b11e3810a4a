/** Carries Celery tasks over Azure Service Bus. Start at {@link io.github.crossqueue.servicebus.ServiceBusSender}. */
@NullMarked
package io.github.crossqueue.servicebus;

import org.jspecify.annotations.NullMarked;
