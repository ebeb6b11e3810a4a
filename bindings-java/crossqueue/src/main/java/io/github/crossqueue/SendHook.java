package io.github.crossqueue;

/**
 * Sees each task, workflow or job before it is sent: to measure it, to add tracing headers, or to hold it until a
 * transaction ends. A client with no hooks does none of this work.
 */
@FunctionalInterface
public interface SendHook {
    /** Runs on the thread that sends, before the values are read. If it throws, nothing is sent. */
    void beforeSend(Sending sending);
}
