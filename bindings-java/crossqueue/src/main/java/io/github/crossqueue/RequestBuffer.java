package io.github.crossqueue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** The flat form in which values reach the core: 16-bit units, so that a string is copied in and never converted. */
final class RequestBuffer {
    /** A value's tag, and the size of what follows in two units. */
    private static final int HEADER = 3;

    private static final int FIRST_SIZE = 1 << 11;
    private static final int LARGEST_KEPT = 1 << 21;

    /** Not a thread local, which would give each virtual thread an array of its own. Slots are a cache line apart. */
    private static final AtomicReferenceArray<char @Nullable []> SPARE = new AtomicReferenceArray<>(16 * 16);

    private final int slot = (Thread.currentThread().hashCode() & 15) * 16;
    private final int maxUnits;
    private char[] units;
    private int length;

    /** Thrown when a request outgrows anything that the client's limits could allow. */
    static final class Overflow extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Overflow() {
            super(null, null, false, false);
        }
    }

    RequestBuffer(int maxUnits) {
        char[] spare = SPARE.getAndSet(slot, null);
        this.units = spare == null ? new char[FIRST_SIZE] : spare;
        this.maxUnits = maxUnits;
    }

    /** Makes the native call, and gives the array back for reuse. */
    byte[] submit(Native.Operation operation, long handle, long token) {
        byte[] reply = Native.allocated(operation.call(handle, token, units, length));
        if (units.length <= LARGEST_KEPT) {
            SPARE.setRelease(slot, units);
        }
        return reply;
    }

    void clear() {
        length = 0;
    }

    /** Adds a value's header, and room for {@code size} units, whose position it returns. */
    int add(char tag, int size) {
        int start = length;
        if (size > units.length - start - HEADER) {
            grow((long) start + HEADER + size);
        }
        units[start] = tag;
        putInt(start + 1, size);
        length = start + HEADER + size;
        return start + HEADER;
    }

    private void grow(long needed) {
        if (needed > maxUnits) {
            throw new Overflow();
        }
        units = Arrays.copyOf(units, (int) Math.min(maxUnits, Math.max(needed, units.length * 2L)));
    }

    void number(char tag, long bits) {
        putLong(add(tag, 4), bits);
    }

    void pair(char tag, long first, long second) {
        int at = add(tag, 8);
        putLong(at, first);
        putLong(at + 4, second);
    }

    void instant(long epochSecond, int nano, int offsetSeconds) {
        int at = add(Tag.INSTANT, 12);
        putLong(at, epochSecond);
        putLong(at + 4, nano);
        putLong(at + 8, offsetSeconds);
    }

    void text(char tag, String text) {
        int at = add(tag, text.length());
        text.getChars(0, text.length(), units, at);
    }

    void bytes(char tag, byte[] bytes) {
        int pairs = bytes.length / 2;
        int at = add(tag, 3 + pairs);
        putInt(at, bytes.length);
        ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asCharBuffer().get(units, at + 2, pairs);
        if (bytes.length % 2 == 1) {
            // Both halves hold the last byte, so that it comes first in either byte order.
            units[at + 2 + pairs] = (char) ((bytes[bytes.length - 1] & 0xff) * 0x0101);
        }
    }

    /** Starts a value that holds others, and returns what {@link #end} needs. */
    int begin(char tag) {
        return add(tag, 2);
    }

    void end(int begun, int count) {
        putInt(begun - 2, length - begun);
        putInt(begun, count);
    }

    private void putInt(int at, int value) {
        char[] out = units;
        out[at + 1] = (char) (value >>> 16);
        out[at] = (char) value;
    }

    private void putLong(int at, long value) {
        char[] out = units;
        out[at + 3] = (char) (value >>> 48);
        out[at + 2] = (char) (value >>> 32);
        out[at + 1] = (char) (value >>> 16);
        out[at] = (char) value;
    }
}
