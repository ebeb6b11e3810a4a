package io.github.crossqueue;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Passes a parameter of a {@link CeleryTask} method as a keyword argument. Null is sent as {@code None}. */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.PARAMETER)
public @interface Kwarg {
    /** The name of the Python parameter. */
    String value();
}
