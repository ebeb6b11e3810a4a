package io.github.crossqueue;

/** An end of a Redis list. */
public enum ListEnd {
    /** The head: {@code LPUSH} and {@code LPOP}. */
    LEFT,
    /** The tail: {@code RPUSH} and {@code RPOP}. */
    RIGHT
}
