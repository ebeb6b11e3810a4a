package io.github.crossqueue.spring;

import io.github.crossqueue.Celery;
import org.springframework.beans.factory.FactoryBean;

/** Makes the bean of a task interface at start-up, so that a method which cannot be a task stops the application. */
final class TaskInterfaceFactory<T> implements FactoryBean<T> {
    private final Class<T> type;
    private final T proxy;

    TaskInterfaceFactory(Class<T> type, Celery celery, CeleryProperties properties) {
        this.type = type;
        proxy = celery.proxy(type, properties.resultTimeout());
    }

    @Override
    public T getObject() {
        return proxy;
    }

    @Override
    public Class<T> getObjectType() {
        return type;
    }
}
