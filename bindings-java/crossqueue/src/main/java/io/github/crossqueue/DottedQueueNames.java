package io.github.crossqueue;

/** What a worker makes of a dot in the name of a Service Bus queue. It depends on the worker's version of kombu. */
public enum DottedQueueNames {
    /** It stays, from kombu 5.7. */
    KEEP,
    /** It becomes a dash, up to kombu 5.6. */
    DASH
}
