package io.github.crossqueue;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a method of an interface stand for a task; see {@link Celery#proxy}.
 *
 * <pre>{@code @CeleryTask("tasks.add") CompletableFuture<Integer> add(int a, int b);}</pre>
 *
 * <p>Parameters are positional arguments, unless they are marked {@link Kwarg} or {@link Kwargs}. Varargs are spread.
 * The return type says what a call waits for:
 *
 * <ul>
 *   <li>{@code void} or {@link AsyncResult}: the broker, as {@link Celery#send} does
 *   <li>{@code CompletableFuture<AsyncResult>}: the same, as {@link Celery#sendAsync} does
 *   <li>any other {@code CompletableFuture<T>} or {@code CompletionStage<T>}: the task's result, without blocking
 *   <li>{@link Task}: nothing. It only describes the call, for a workflow or to add options.
 *   <li>any other type: the task's result
 * </ul>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface CeleryTask {
    /** The name that workers know the task by. */
    String value();

    /** The queue, in place of the client's routes and default. */
    String queue() default "";

    /** Whether every parameter is a keyword argument of its own name. It needs javac's {@code -parameters}. */
    boolean keywords() default false;

    /** How long to wait for the result, in place of the proxy's timeout. */
    long timeoutSeconds() default 0;
}
