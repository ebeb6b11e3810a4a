/**
 * Hands work to unmodified Celery and Laravel workers. Start with {@link io.github.crossqueue.Celery} or
 * {@link io.github.crossqueue.Laravel}.
 *
 * <p>Clients are thread-safe. Descriptions of work are immutable, and the values in them are read at each send. Every
 * failure is a {@link io.github.crossqueue.CrossqueueException}; a method that returns a future reports it there.
 */
@NullMarked
package io.github.crossqueue;

import org.jspecify.annotations.NullMarked;
