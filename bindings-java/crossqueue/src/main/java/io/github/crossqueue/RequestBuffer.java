package io.github.crossqueue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntToLongFunction;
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

    /** As in the JNI crate's {@code reply.rs}. */
    private static final int ROOM_BYTES = 2048;

    /** Not a thread local, which would give each virtual thread one of its own. Slots are a cache line apart. */
    private static final AtomicReferenceArray<@Nullable RequestBuffer> SPARE = new AtomicReferenceArray<>(16 * 16);

    /** For a small reply. Having the core allocate an array costs more than reading this one. */
    private final byte[] room = new byte[ROOM_BYTES];

    private final int slot;
    private int maxUnits;
    private char[] units = new char[FIRST_SIZE];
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

    private RequestBuffer(int slot) {
        this.slot = slot;
    }

    static RequestBuffer take(int maxUnits) {
        @SuppressWarnings("deprecation") // Its successor, threadId, is not in Java 17.
        int slot = ((int) Thread.currentThread().getId() & 15) * 16;
        RequestBuffer spare = SPARE.getAndSet(slot, null);
        RequestBuffer buffer = spare == null ? new RequestBuffer(slot) : spare;
        buffer.maxUnits = maxUnits;
        return buffer;
    }

    /** Makes the native call. The reply lasts until this is closed. */
    Reply submit(Native.Operation operation, long handle, long token) {
        if (spill != 0) {
            spillAll();
            number(Tag.SPILLED, spill);
        }
        return reply(operation.call(handle, token, units, length, emptyRoom()));
    }

    private byte[] emptyRoom() {
        room[0] = 0;
        room[1] = 0;
        return room;
    }

    private Reply reply(byte @Nullable [] returned) {
        int size = (room[1] & 0xff) << 8 | (room[0] & 0xff);
        return size == 0 ? new Reply(Native.allocated(returned), 0) : new Reply(room, 2, 2 + size, returned);
    }

    /** All that it holds, or null if that is over its bound, which a reused array can be without noticing. */
    char @Nullable [] copy() {
        return spill == 0 && length <= maxUnits ? Arrays.copyOf(units, length) : null;
    }

    /** Adds what {@link #copy} gave. */
    void append(char[] copied) {
        makeRoom(copied.length);
        System.arraycopy(copied, 0, units, length, copied.length);
        length += copied.length;
    }

    void clear() {
        if (spill != 0) {
            Native.release(spill);
        }
        spill = 0;
        spilled = 0;
        length = 0;
    }

    /** Gives it back for reuse. */
    @Override
    public void close() {
        clear();
        SPARE.setRelease(slot, this);
    }

    /** Adds a small value's header, and room for {@code size} units, whose position it returns. */
    int add(char tag, int size) {
        return header(tag, size, size);
    }

    private int header(char tag, int word, int size) {
        if (size > units.length - length - HEADER) {
            makeRoom(HEADER + size);
        }
        int start = length;
        units[start] = tag;
        putInt(start + 1, word);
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
        int granted = Math.min(wanted, LARGEST_SIZE);
        if (granted > units.length - length) {
            units = Arrays.copyOf(units, Math.min(LARGEST_SIZE, Math.max(length + granted, units.length * 2)));
        }
        return granted;
    }

    private void spillAll() {
        spill(spilled, units, length);
        spilled += length;
        length = 0;
    }

    private void spill(int position, char[] from, int count) {
        spill = reply(Native.requestSpill(spill, position, from, count, emptyRoom()))
                .checked()
                .number();
    }

    void smallInt(int value) {
        header(Tag.SMALL_INT, value, 0);
    }

    void number(char tag, long bits) {
        putLong(add(tag, 4), bits);
    }

    void ints(int[] values) {
        int begun = begin(Tag.LIST);
        for (int value : values) {
            smallInt(value);
        }
        end(begun, values.length);
    }

    void numbers(char tag, int count, IntToLongFunction bits) {
        int begun = begin(Tag.LIST);
        for (int i = 0; i < count; i++) {
            number(tag, bits.applyAsLong(i));
        }
        end(begun, count);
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
            header(tag, size, 0);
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

    void key(String key) {
        key(key, Names.slot(key));
    }

    void key(String key, int slot) {
        if (slot == Names.NONE) {
            text(Tag.TEXT, key);
            return;
        }
        if (length == units.length) {
            makeRoom(1);
        }
        units[length++] = (char) (Tag.NAME + slot);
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
