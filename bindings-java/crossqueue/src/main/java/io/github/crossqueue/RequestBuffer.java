package io.github.crossqueue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * The flat form in which values reach the core: 16-bit units, so that a string is copied in and never converted.
 * What outgrows the array is spilled to native memory, so that no value, however large, fills the heap.
 */
final class RequestBuffer implements AutoCloseable {
    /** A value's tag, and the size of what follows in two units. */
    private static final int HEADER = 3;

    private static final int FIRST_SIZE = 1 << 11;
    private static final int LARGEST_SIZE = 1 << 20;

    /** Not a thread local, which would give each virtual thread an array of its own. Slots are a cache line apart. */
    private static final AtomicReferenceArray<char @Nullable []> SPARE = new AtomicReferenceArray<>(16 * 16);

    @SuppressWarnings("deprecation") // Its successor, threadId, is not in Java 17.
    private final int slot = ((int) Thread.currentThread().getId() & 15) * 16;

    private final int maxUnits;
    private char[] units;
    private int length;

    /** The id of the native memory that holds the first {@link #spilled} units; zero if there is none. */
    private long spill;

    private int spilled;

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

    /** Makes the native call. */
    Reply submit(Native.Operation operation, long handle, long token) {
        if (spill != 0) {
            spillAll();
            number(Tag.SPILLED, spill);
        }
        byte[] returned = Native.allocated(operation.call(handle, token, units, length));
        if (units[0] != Tag.BODY_APART) {
            return new Reply(returned, 0);
        }
        byte[] rest = new byte[units[1]];
        for (int i = 0; i < rest.length; i++) {
            rest[i] = (byte) units[2 + i];
        }
        return new Reply(rest, returned);
    }

    void clear() {
        if (spill != 0) {
            Native.release(spill);
        }
        spill = 0;
        spilled = 0;
        length = 0;
    }

    /** Gives the array back for reuse. */
    @Override
    public void close() {
        clear();
        SPARE.setRelease(slot, units);
    }

    /** Adds a small value's header, and room for {@code size} units, whose position it returns. */
    int add(char tag, int size) {
        if (size > units.length - length - HEADER) {
            makeRoom(HEADER + size);
        }
        int start = length;
        units[start] = tag;
        putInt(start + 1, size);
        length = start + HEADER + size;
        return start + HEADER;
    }

    /** Makes room for {@code wanted} units, or for as many as the largest array holds, and returns how many. */
    private int makeRoom(int wanted) {
        if ((long) spilled + length + wanted > maxUnits) {
            throw new Overflow();
        }
        if (wanted > LARGEST_SIZE - length) {
            spillAll();
        }
        int room = Math.min(wanted, LARGEST_SIZE);
        if (room > units.length - length) {
            units = Arrays.copyOf(units, Math.min(LARGEST_SIZE, Math.max(length + room, units.length * 2)));
        }
        return room;
    }

    private void spillAll() {
        spill(spilled, units, length);
        spilled += length;
        length = 0;
    }

    private void spill(int position, char[] from, int count) {
        spill = new Reply(Native.allocated(Native.requestSpill(spill, position, from, count)), 0)
                .checked()
                .number();
    }

    void smallInt(int value) {
        putInt(add(Tag.SMALL_INT, 0) - 2, value);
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
        int size = text.length();
        if (size > units.length - length - HEADER) {
            putInt(add(tag, 0) - 2, size);
            for (int from = 0; from < size; ) {
                int count = makeRoom(size - from);
                text.getChars(from, from + count, units, length);
                length += count;
                from += count;
            }
            return;
        }
        int at = add(tag, size);
        text.getChars(0, size, units, at);
    }

    void bytes(char tag, byte[] bytes) {
        CharBuffer pairs = ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).asCharBuffer();
        int begun = begin(tag);
        while (pairs.hasRemaining()) {
            int count = makeRoom(pairs.remaining());
            pairs.get(units, length, count);
            length += count;
        }
        if (bytes.length % 2 == 1) {
            makeRoom(1);
            // Both halves hold the last byte, so that it comes first in either byte order.
            units[length++] = (char) ((bytes[bytes.length - 1] & 0xff) * 0x0101);
        }
        end(begun, bytes.length);
    }

    /** Starts a value that has a count, and returns what {@link #end} needs. */
    int begin(char tag) {
        int at = add(tag, 2);
        return spilled + at;
    }

    void end(int begun, int count) {
        int at = begun - spilled;
        int size = length - at;
        if (at < 0) {
            spill(begun - 2, new char[] {(char) size, (char) (size >>> 16), (char) count, (char) (count >>> 16)}, 4);
        } else {
            putInt(at - 2, size);
            putInt(at, count);
        }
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
