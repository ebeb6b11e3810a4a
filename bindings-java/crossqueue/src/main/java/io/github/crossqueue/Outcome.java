package io.github.crossqueue;

/** What became of a send that failed. A send that succeeds is stored. */
public enum Outcome {
    /** The broker does not have the message, so sending it again cannot duplicate it. */
    NOT_STORED,
    /** The broker may have the message. */
    UNKNOWN
}
