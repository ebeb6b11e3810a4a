package io.github.crossqueue;

/** What a value is, in requests and replies. The JNI crate's {@code tag.rs} has the same numbers and the layouts. */
final class Tag {
    static final char NULL = 0;
    static final char FALSE = 1;
    static final char TRUE = 2;
    static final char INT = 3;
    static final char FLOAT = 4;
    static final char TEXT = 5;
    static final char LIST = 6;
    static final char MAP = 7;
    static final char BIG_INT = 8;
    static final char DECIMAL = 9;
    static final char INSTANT = 10;
    static final char DATE = 11;
    static final char TIME = 12;
    static final char DATE_TIME = 13;
    static final char UUID = 14;
    static final char BYTES = 15;
    static final char PHP_ENUM = 16;
    static final char PHP_MODEL = 17;
    static final char PHP_COLLECTION = 18;
    static final char REFUSED = 19;
    static final char TOO_DEEP = 20;
    static final char TOO_LARGE = 21;
    static final char ERROR = 22;
    static final char SPILLED = 23;
    static final char BODY_APART = 24;
    static final char SMALL_INT = 25;
    static final char NAME = 0x8000;

    private Tag() {}
}
