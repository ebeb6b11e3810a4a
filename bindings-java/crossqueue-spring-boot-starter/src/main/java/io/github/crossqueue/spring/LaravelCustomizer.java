package io.github.crossqueue.spring;

import io.github.crossqueue.Laravel;

/** A bean that has the last word on the settings of the {@link Laravel} bean. */
@FunctionalInterface
public interface LaravelCustomizer {
    /** Runs once, after the properties have been applied. */
    void customize(Laravel.Builder builder);
}
