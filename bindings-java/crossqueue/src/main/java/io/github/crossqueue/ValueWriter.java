package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.AbstractCollection;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes Java values to a {@link RequestBuffer}. What has no form is written as a refusal, so that the core reports it
 * with its path.
 */
final class ValueWriter
        implements java.util.function.Consumer<@Nullable Object>, BiConsumer<@Nullable Object, @Nullable Object> {
    /** Guards the stack against a cycle. The core's own limit, which it reports, is always lower. */
    private static final int DEEPEST = 600;

    private final RequestBuffer out;
    private final @Nullable ValueMapper mapper;

    /** Set at {@link #DEEPEST} until the user's value ends, since a cycle that branches would never finish. */
    private boolean abandoned;

    private @Nullable Throwable cause;

    private int depth;

    /** How many members of the innermost list or map have come to accept. An object for each costs a tenth more. */
    private int memberCount;

    /** That of the latest record, which the next one is likely to share. */
    private @Nullable RecordShape shape;

    ValueWriter(RequestBuffer out, @Nullable ValueMapper mapper) {
        this.out = out;
        this.mapper = mapper;
    }

    /** What the user's mapper or accessor threw, if that is why a value was refused. */
    @Nullable
    Throwable cause() {
        return cause;
    }

    void write(@Nullable Object value) {
        if (!scalar(value)) {
            compound(requireNonNull(value));
        }
    }

    /** The loops call this, not {@link #write}, which the JIT compiler finds too large to inline once it holds them. */
    private boolean scalar(@Nullable Object value) {
        if (value instanceof String text) {
            out.text(Tag.TEXT, text);
        } else if (value instanceof Integer number) {
            out.smallInt(number);
        } else if (value instanceof Long number) {
            out.number(Tag.INT, number);
        } else if (value instanceof Double number) {
            out.number(Tag.FLOAT, Double.doubleToRawLongBits(number));
        } else if (value instanceof Boolean flag) {
            out.add(flag ? Tag.TRUE : Tag.FALSE, 0);
        } else if (value == null) {
            out.add(Tag.NULL, 0);
        } else {
            return false;
        }
        return true;
    }

    // Testing for a class is much quicker than testing for an interface, so the usual classes come first.
    private void compound(Object value) {
        if (++depth > DEEPEST) {
            abandoned = true;
            out.add(Tag.TOO_DEEP, 0);
        } else if (value.getClass() == LinkedHashMap.class || value.getClass() == HashMap.class) {
            hashMap((HashMap<?, ?>) value);
        } else if (value.getClass() == ArrayList.class) {
            arrayList((ArrayList<?>) value);
        } else if (value instanceof Fields fields) {
            fields(fields);
        } else if (value instanceof Items items) {
            items(items.toArray());
        } else if (value instanceof Entries entries) {
            entries(entries);
        } else if (value instanceof Enum<?> constant && mapper == null) {
            out.text(Tag.TEXT, constant.name());
        } else if (value instanceof Record || value instanceof Enum<?>) {
            mapped(value);
        } else if (!typed(value) && !primitives(value)) {
            other(value);
        }
        depth--;
    }

    /** Writes what stands for the value at hand, and so is no deeper. */
    private void inPlace(@Nullable Object value) {
        depth--;
        write(value);
        depth++;
    }

    private void other(Object value) {
        if (value instanceof AbstractMap<?, ?> map) {
            map(map);
        } else if (value instanceof AbstractCollection<?> collection) {
            list(collection);
        } else if (value instanceof Map<?, ?> map) {
            map(map);
        } else if (value instanceof Collection<?> collection) {
            list(collection);
        } else if (value instanceof CharSequence) {
            out.text(Tag.TEXT, value.toString());
        } else if (!wrapper(value)) {
            mapped(value);
        }
    }

    private boolean typed(Object value) {
        if (value instanceof BigDecimal decimal) {
            out.text(Tag.DECIMAL, decimal.toString());
        } else if (value instanceof UUID uuid) {
            out.pair(Tag.UUID, uuid.getMostSignificantBits(), uuid.getLeastSignificantBits());
        } else if (value instanceof Instant instant) {
            out.instant(instant.getEpochSecond(), instant.getNano(), 0);
        } else if (value instanceof OffsetDateTime time) {
            out.instant(time.toEpochSecond(), time.getNano(), time.getOffset().getTotalSeconds());
        } else if (value instanceof ZonedDateTime time) {
            out.instant(time.toEpochSecond(), time.getNano(), time.getOffset().getTotalSeconds());
        } else if (value instanceof LocalDate date) {
            out.number(Tag.DATE, date.toEpochDay());
        } else if (value instanceof LocalTime time) {
            out.number(Tag.TIME, time.toNanoOfDay());
        } else if (value instanceof LocalDateTime time) {
            Instant atUtc = time.toInstant(ZoneOffset.UTC);
            out.pair(Tag.DATE_TIME, atUtc.getEpochSecond(), atUtc.getNano());
        } else if (value instanceof byte[] bytes) {
            out.bytes(Tag.BYTES, bytes);
        } else if (value instanceof BigInteger integer) {
            out.text(Tag.BIG_INT, integer.toString());
        } else if (value instanceof Float number) {
            out.number(Tag.FLOAT, Double.doubleToRawLongBits(number));
        } else if (value instanceof Short || value instanceof Byte) {
            out.number(Tag.INT, ((Number) value).longValue());
        } else if (value instanceof char[] chars) {
            out.text(Tag.TEXT, new String(chars));
        } else if (value instanceof Character) {
            out.text(Tag.TEXT, value.toString());
        } else {
            return false;
        }
        return true;
    }

    private boolean wrapper(Object value) {
        if (value instanceof Object[] array) {
            list(Arrays.asList(array));
        } else if (value instanceof Optional<?> optional) {
            inPlace(optional.orElse(null));
        } else if (value instanceof OptionalInt optional) {
            write(optional.isPresent() ? optional.getAsInt() : null);
        } else if (value instanceof OptionalLong optional) {
            write(optional.isPresent() ? optional.getAsLong() : null);
        } else if (value instanceof OptionalDouble optional) {
            write(optional.isPresent() ? optional.getAsDouble() : null);
        } else if (value instanceof Handle handle) {
            out.number(Tag.INT, handle.id());
        } else if (value instanceof Snapshot snapshot) {
            snapshot.writeTo(out);
        } else if (value instanceof Php php) {
            int begun = out.begin(php.tag);
            write(php.description);
            out.end(begun, 1);
        } else {
            return false;
        }
        return true;
    }

    private boolean primitives(Object value) {
        if (value instanceof int[] ints) {
            out.ints(ints);
        } else if (value instanceof long[] longs) {
            out.numbers(Tag.INT, longs.length, i -> longs[i]);
        } else if (value instanceof double[] doubles) {
            out.numbers(Tag.FLOAT, doubles.length, i -> Double.doubleToRawLongBits(doubles[i]));
        } else if (value instanceof float[] floats) {
            out.numbers(Tag.FLOAT, floats.length, i -> Double.doubleToRawLongBits(floats[i]));
        } else if (value instanceof short[] shorts) {
            out.numbers(Tag.INT, shorts.length, i -> shorts[i]);
        } else if (value instanceof boolean[] flags) {
            int begun = out.begin(Tag.LIST);
            for (boolean flag : flags) {
                write(flag);
            }
            out.end(begun, flags.length);
        } else {
            return false;
        }
        return true;
    }

    /** Spares the iterator. Not for a subclass, which may override only that. */
    @SuppressWarnings("NonApiType") // The exact class lets the JIT compiler inline its methods.
    private void arrayList(ArrayList<?> items) {
        long outer = open(Tag.LIST);
        items.forEach(this);
        close(outer);
    }

    @SuppressWarnings("NonApiType") // As for arrayList.
    private void hashMap(HashMap<?, ?> map) {
        long outer = open(Tag.MAP);
        map.forEach(this);
        close(outer);
    }

    private void list(Collection<?> items) {
        long outer = open(Tag.LIST);
        for (Iterator<?> rest = items.iterator(); !abandoned && rest.hasNext(); ) {
            accept(rest.next());
        }
        close(outer);
    }

    private void map(Map<?, ?> map) {
        long outer = open(Tag.MAP);
        for (var rest = map.entrySet().iterator(); !abandoned && rest.hasNext(); ) {
            Map.Entry<?, ?> entry = rest.next();
            accept(entry.getKey(), entry.getValue());
        }
        close(outer);
    }

    /** Starts a list or map. Gives where it starts and the count of the one around it, for {@link #close}. */
    private long open(char tag) {
        long outer = (long) out.begin(tag) << 32 | memberCount;
        memberCount = 0;
        return outer;
    }

    private void close(long outer) {
        out.end((int) (outer >>> 32), memberCount);
        memberCount = (int) outer;
    }

    @Override
    public void accept(@Nullable Object item) {
        if (!abandoned) {
            memberCount++;
            if (!scalar(item)) {
                compound(requireNonNull(item));
            }
        }
    }

    // It does not call the other, which the JIT compiler finds too large to inline.
    @Override
    public void accept(@Nullable Object key, @Nullable Object value) {
        if (!abandoned) {
            memberCount++;
            key(key);
            if (!scalar(value)) {
                compound(requireNonNull(value));
            }
        }
    }

    private void key(@Nullable Object key) {
        if (key instanceof String text) {
            out.key(text);
        } else {
            otherKey(key);
        }
    }

    private void otherKey(@Nullable Object key) {
        if (key instanceof Integer || key instanceof Long || key instanceof Short || key instanceof Byte) {
            out.number(Tag.INT, ((Number) key).longValue());
        } else if (key instanceof UUID || key instanceof BigInteger || key instanceof Character) {
            typed(key);
        } else if (key instanceof Enum<?>) {
            try {
                out.text(Tag.TEXT, String.valueOf(plain(key)));
            } catch (Unwritable e) {
                cause = cause == null ? e.getCause() : cause;
                refuseKey("one that the mapper fails on");
            }
        } else {
            refuseKey(key == null ? "null" : key.getClass().getName());
        }
    }

    private void refuseKey(String what) {
        out.bytes(Tag.REFUSED, what.getBytes(UTF_8));
    }

    private void fields(Fields fields) {
        int begun = out.begin(Tag.MAP);
        out.end(begun, oldestFirst(fields));
    }

    /** Gives how many there were. The order decides which failure is the {@link #cause}. */
    private int oldestFirst(Fields fields) {
        if (fields.isEmpty()) {
            return 0;
        }
        int earlier = oldestFirst(fields.rest());
        out.key(fields.name);
        part(fields.value);
        return earlier + 1;
    }

    private void items(@Nullable Object[] items) {
        int begun = out.begin(Tag.LIST);
        for (Object item : items) {
            part(item);
        }
        out.end(begun, items.length);
    }

    /** One of a description's own values, which are written whatever became of the one before. */
    private void part(@Nullable Object value) {
        write(value);
        abandoned = false;
    }

    private void entries(Entries entries) {
        Object whole = entries.whole();
        if (whole != null) {
            inPlace(whole);
            return;
        }
        @Nullable Object[] slots = entries.distinct();
        if (slots != null) {
            int begun = out.begin(Tag.MAP);
            for (int i = 0; i < slots.length; i += 2) {
                key(slots[i]);
                part(slots[i + 1]);
            }
            out.end(begun, slots.length / 2);
            return;
        }
        Map<?, ?> merged;
        try {
            merged = entries.merge(this::asMap);
        } catch (Unwritable e) {
            refuse(e);
            return;
        }
        map(merged);
    }

    private Map<?, ?> asMap(Object value) {
        boolean convertible = !(value instanceof Map<?, ?>) && (mapper != null || value instanceof Record);
        if ((convertible ? plain(value) : value) instanceof Map<?, ?> map) {
            return map;
        }
        throw new Unwritable(
                "expected a map, a record or a mapped object, not "
                        + value.getClass().getName(),
                null);
    }

    private void mapped(Object value) {
        try {
            if (mapper == null && value instanceof Record) {
                record(value);
            } else if (value instanceof Enum<?>) {
                inPlace(plain(value));
            } else {
                write(plain(value));
            }
        } catch (Unwritable e) {
            refuse(e);
        }
    }

    private void record(Object record) {
        RecordShape own = shape != null && shape.isOf(record) ? shape : RecordShape.of(record.getClass());
        shape = own;
        @Nullable Object[] values = own.values(record);
        int begun = out.begin(Tag.MAP);
        int count = 0;
        for (; count < values.length && !abandoned; count++) {
            out.key(own.name(count), own.nameSlot(count));
            Object value = values[count];
            if (!scalar(value instanceof Enum<?> constant ? constant.name() : value)) {
                compound(requireNonNull(value));
            }
        }
        out.end(begun, count);
    }

    /** What stands for a record, an enum or an object of the user's own. */
    private @Nullable Object plain(Object value) {
        String type = value.getClass().getName();
        if (value instanceof Work || value instanceof Job) {
            throw new Unwritable("a task or job is not a value; join them with Canvas, link or chain", null);
        }
        if (mapper != null) {
            Object converted;
            try {
                converted = mapper.convert(value, Object.class);
            } catch (RuntimeException e) {
                throw new Unwritable("the mapper failed on a " + type + "; see the cause", e);
            }
            if (converted == null || converted.getClass() != value.getClass()) {
                return converted;
            }
        }
        if (value instanceof Enum<?> constant) {
            return constant.name();
        }
        if (value instanceof Record) {
            return RecordShape.of(value.getClass()).toMap(value);
        }
        throw new Unwritable(
                "cannot send a " + type + "; convert it to a map or a record, or give the builder a mapper", null);
    }

    private void refuse(Unwritable refusal) {
        cause = cause == null ? refusal.getCause() : cause;
        out.text(Tag.REFUSED, String.valueOf(refusal.getMessage()));
    }

    /** Why a value has no form. It never leaves this package. */
    static final class Unwritable extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Unwritable(String reason, @Nullable Throwable cause) {
            super(reason, cause, false, false);
        }
    }
}
