package io.github.crossqueue.spring;

import io.github.crossqueue.Celery;

/** A bean that has the last word on the settings of the {@link Celery} bean. */
@FunctionalInterface
public interface CeleryCustomizer {
    /** Runs once, after the properties have been applied. */
    void customize(Celery.Builder builder);
}
