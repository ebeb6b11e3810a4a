package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What the core answered: values one after another, or an error. One thread reads it; {@link #fork} gives another its own. */
final class Reply {
    private static final VarHandle INT32 = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INT64 = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final byte[] bytes;
    private int position;

    /** Where it ends in an array that is only lent to it; zero if the array is its own. */
    private final int lentUntil;

    /** A large body, which came as an array of its own. */
    private final byte @Nullable [] bodyApart;

    Reply(byte[] bytes, int start) {
        this(bytes, start, 0, null);
    }

    Reply(byte[] bytes, int start, int lentUntil, byte @Nullable [] bodyApart) {
        this.bytes = bytes;
        this.position = start;
        this.lentUntil = lentUntil;
        this.bodyApart = bodyApart;
    }

    static Reply ofNull() {
        return new Reply(new byte[] {Tag.NULL}, 0);
    }

    /** What is left to read, in a form that outlasts the {@link RequestBuffer} it came through. */
    Reply detached() {
        return lentUntil == 0 ? this : new Reply(Arrays.copyOfRange(bytes, position, lentUntil), 0, 0, bodyApart);
    }

    /** Reads on from the same place, and leaves this one there. */
    Reply fork() {
        return new Reply(bytes, position, lentUntil, bodyApart);
    }

    /** The next value alone, which keeps none of the replies that came in one batch with it. */
    Reply takeOne() {
        int start = position;
        skip();
        return new Reply(Arrays.copyOfRange(bytes, start, position), 0);
    }

    int position() {
        return position;
    }

    void moveTo(int position) {
        this.position = position;
    }

    /** Throws the error, if this is one. */
    Reply checked() {
        if (!takes(Tag.ERROR)) {
            return this;
        }
        throw Errors.of(fields());
    }

    String text() {
        return takes(Tag.TEXT) ? string() : (String) requireNonNull(value());
    }

    long number() {
        return takes(Tag.INT) ? int64() : (Long) requireNonNull(value());
    }

    boolean flag() {
        return int8() == Tag.TRUE;
    }

    byte[] body() {
        return int8() == Tag.BODY_APART ? requireNonNull(bodyApart) : byteArray();
    }

    /** Moves past a map's key, to its value. */
    Reply entry() {
        skipRun();
        return this;
    }

    Received fields() {
        return Received.of(value());
    }

    @Nullable
    Object value() {
        char tag = (char) int8();
        return switch (tag) {
            case Tag.NULL -> null;
            case Tag.FALSE -> false;
            case Tag.TRUE -> true;
            case Tag.INT -> int64();
            case Tag.FLOAT -> Double.longBitsToDouble(int64());
            case Tag.TEXT -> string();
            case Tag.LIST -> list();
            case Tag.MAP -> map();
            default -> typed(tag);
        };
    }

    /** The next value, if it is already of {@code type} and that is a usual one. Otherwise nothing is read. */
    @Nullable
    Object valueIfJust(Class<?> type) {
        if (type == String.class) {
            return takes(Tag.TEXT) ? string() : null;
        } else if (type == int.class && isAt(Tag.INT)) {
            long number = (long) INT64.get(bytes, position + 1);
            if (number == (int) number) {
                skip();
                return (int) number;
            }
        } else if (type == long.class) {
            return takes(Tag.INT) ? int64() : null;
        } else if (type == double.class) {
            return takes(Tag.FLOAT) ? Double.longBitsToDouble(int64()) : null;
        } else if (type == boolean.class && (isAt(Tag.TRUE) || isAt(Tag.FALSE))) {
            return flag();
        }
        return null;
    }

    private Object typed(char tag) {
        return switch (tag) {
            case Tag.BIG_INT -> new BigInteger(string());
            case Tag.DECIMAL -> decimal(string());
            case Tag.INSTANT -> instant(dateTime(), int32());
            case Tag.DATE -> dateTime().toLocalDate();
            case Tag.TIME -> dateTime().toLocalTime();
            case Tag.DATE_TIME -> dateTime();
            case Tag.UUID -> new UUID(int64(), int64());
            case Tag.BYTES -> byteArray();
            default ->
                throw new InternalException("the native library is not this jar's own", Outcome.UNKNOWN, null, null);
        };
    }

    boolean isAt(char tag) {
        return bytes[position] == tag;
    }

    /** Steps over the next tag if it is this one. */
    boolean takes(char tag) {
        boolean matches = isAt(tag);
        position += matches ? 1 : 0;
        return matches;
    }

    /** Steps into a list or map, and gives its count. */
    int enter() {
        position++;
        return count();
    }

    private int count() {
        position += Integer.BYTES;
        return int32();
    }

    /** Steps over a value, in a time that does not depend on its size. */
    void skip() {
        switch ((char) bytes[position]) {
            case Tag.NULL, Tag.FALSE, Tag.TRUE -> position++;
            case Tag.INT, Tag.FLOAT -> position += 1 + Long.BYTES;
            case Tag.TEXT, Tag.LIST, Tag.MAP, Tag.BYTES, Tag.BIG_INT, Tag.DECIMAL -> {
                position++;
                skipRun();
            }
            default -> value();
        }
    }

    String key() {
        int start = skipRun();
        return Keys.of(bytes, start, position);
    }

    /** Steps over a key, and gives its place among {@code names}, or -1. The search starts at the {@code likeliest}. */
    int keyAmong(byte[][] names, int likeliest) {
        int start = skipRun();
        for (int tried = 0, place = likeliest; tried < names.length; tried++, place++) {
            place = place < names.length ? place : 0;
            if (Keys.matches(names[place], bytes, start, position)) {
                return place;
            }
        }
        return -1;
    }

    /** Steps into a map, as far as the value of a key that it is known to have. */
    Reply member(String name) {
        enter();
        while (!key().equals(name)) {
            skip();
        }
        return this;
    }

    private byte int8() {
        return bytes[position++];
    }

    private short int16() {
        return (short) ((int8() & 0xff) | (int8() << 8));
    }

    private int int32() {
        position += Integer.BYTES;
        return (int) INT32.get(bytes, position - Integer.BYTES);
    }

    private long int64() {
        position += Long.BYTES;
        return (long) INT64.get(bytes, position - Long.BYTES);
    }

    /** Steps over a run of bytes whose length comes first, and returns where it starts. */
    private int skipRun() {
        int length = int32();
        position += length;
        return position - length;
    }

    private String string() {
        int start = skipRun();
        return new String(bytes, start, position - start, UTF_8);
    }

    private byte[] byteArray() {
        int start = skipRun();
        return Arrays.copyOfRange(bytes, start, position);
    }

    private List<@Nullable Object> list() {
        int count = count();
        List<@Nullable Object> list = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            list.add(value());
        }
        return list;
    }

    private Map<String, @Nullable Object> map() {
        int count = count();
        Map<String, @Nullable Object> map = new LinkedHashMap<>(count + count / 3 + 1);
        for (int i = 0; i < count; i++) {
            map.put(key(), value());
        }
        return map;
    }

    private LocalDateTime dateTime() {
        return LocalDateTime.of(int16(), int8(), int8(), int8(), int8(), int8(), int32());
    }

    /** Python allows offsets of up to 24 hours, and Java of up to 18. */
    private static OffsetDateTime instant(LocalDateTime local, int offsetSeconds) {
        return Math.abs(offsetSeconds) <= ZoneOffset.MAX.getTotalSeconds()
                ? local.atOffset(ZoneOffset.ofTotalSeconds(offsetSeconds))
                : local.minusSeconds(offsetSeconds).atOffset(ZoneOffset.UTC);
    }

    /** Python's decimals include NaN and the infinities, which only a double can be in Java. */
    private static Number decimal(String text) {
        if (text.endsWith("NaN")) {
            return Double.NaN;
        }
        return text.endsWith("Infinity") ? Double.valueOf(text) : new BigDecimal(text);
    }

    /** The replies in what {@link Native#poll} returned: each follows its token and its length. */
    static void forEachIn(byte[] batch, BiConsumer<Long, Reply> action) {
        Reply all = new Reply(batch, 0);
        while (all.position < batch.length) {
            action.accept(all.int64(), new Reply(batch, all.skipRun()));
        }
    }
}
