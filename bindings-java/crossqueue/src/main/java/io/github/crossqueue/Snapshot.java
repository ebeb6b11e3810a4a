package io.github.crossqueue;

import org.jspecify.annotations.Nullable;

/** A small value as a request holds it, which can be sent again whatever becomes of the original. */
final class Snapshot {
    private static final int MOST_UNITS = 8 << 10;

    private final char[] units;

    private Snapshot(char[] units) {
        this.units = units;
    }

    /** Gives null for a value that is large, or that has a failure to report. */
    static @Nullable Snapshot of(Object value) {
        try (RequestBuffer buffer = RequestBuffer.take(MOST_UNITS)) {
            ValueWriter writer = new ValueWriter(buffer, null);
            writer.write(value);
            char[] units = writer.cause() == null ? buffer.copy() : null;
            return units == null ? null : new Snapshot(units);
        } catch (RequestBuffer.Overflow e) {
            return null;
        }
    }

    void writeTo(RequestBuffer out) {
        out.append(units);
    }
}
