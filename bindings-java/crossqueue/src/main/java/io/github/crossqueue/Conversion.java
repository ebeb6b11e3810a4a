package io.github.crossqueue;

import static io.github.crossqueue.Generics.argument;
import static io.github.crossqueue.Generics.rawClass;

import java.lang.reflect.Array;
import java.lang.reflect.GenericArrayType;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Turns a received value into the type that the user asked for: exactly, or not at all. */
final class Conversion {
    private static final Map<Class<?>, Function<BigDecimal, Object>> WHOLE_NUMBERS = Map.of(
            Byte.class, BigDecimal::byteValueExact,
            Short.class, BigDecimal::shortValueExact,
            Integer.class, BigDecimal::intValueExact,
            Long.class, BigDecimal::longValueExact,
            BigInteger.class, BigDecimal::toBigIntegerExact);

    /** Laravel, and a task that returns strings, give typed values as text. */
    private static final Map<Class<?>, Function<String, Object>> PARSERS = Map.of(
            UUID.class, UUID::fromString,
            BigDecimal.class, BigDecimal::new,
            Instant.class, text -> OffsetDateTime.parse(text).toInstant(),
            OffsetDateTime.class, OffsetDateTime::parse,
            ZonedDateTime.class, ZonedDateTime::parse,
            LocalDateTime.class, LocalDateTime::parse,
            LocalDate.class, LocalDate::parse,
            LocalTime.class, LocalTime::parse);

    private static final Map<Class<?>, Class<?>> BOXES = Map.of(
            boolean.class, Boolean.class,
            char.class, Character.class,
            byte.class, Byte.class,
            short.class, Short.class,
            int.class, Integer.class,
            long.class, Long.class,
            float.class, Float.class,
            double.class, Double.class);

    /** Writing out a decimal such as 1E+999999999 would take minutes. */
    private static final int LARGEST_EXPONENT = 10_000;

    private final @Nullable ValueMapper mapper;

    Conversion(@Nullable ValueMapper mapper) {
        this.mapper = mapper;
    }

    /** @throws InvalidMessageException if the value does not fit; its path starts with {@code name} */
    @SuppressWarnings("unchecked") // Class.cast refuses a box for a primitive type.
    <T> @Nullable T to(Class<T> type, @Nullable Object value, String name) {
        return (T) to((Type) type, value, name);
    }

    @Nullable
    Object to(Type type, @Nullable Object value, String name) {
        try {
            return convert(value, type);
        } catch (Misfit misfit) {
            String path = name + misfit.path;
            var error = new InvalidMessageException(path + ": " + misfit.getMessage(), null, null);
            error.initCause(misfit.getCause());
            throw error.at(path);
        }
    }

    private @Nullable Object convert(@Nullable Object value, Type type) {
        // Most values are already what is asked for.
        if (value != null && value.getClass() == type) {
            return value;
        }
        Class<?> raw = type instanceof Class<?> plain ? plain : rawClass(type);
        if (raw == Optional.class) {
            return Optional.ofNullable(value == null ? null : convert(value, argument(type, 0)));
        }
        if (raw == void.class || raw == Void.class || (value == null && !raw.isPrimitive())) {
            return null;
        }
        Class<?> target = raw.isPrimitive() ? BOXES.getOrDefault(raw, raw) : raw;
        if (value == null) {
            throw mismatch(null, raw, null);
        }
        if (type instanceof Class<?> && target.isInstance(value)) {
            return value;
        }
        Object converted;
        try {
            converted = fromOther(value, type, target);
        } catch (ArithmeticException | IllegalArgumentException | DateTimeParseException e) {
            // Their messages quote the value, so they are not kept as the cause.
            throw mismatch(value, target, null);
        }
        return converted != null ? converted : mapped(value, type, target);
    }

    private @Nullable Object mapped(Object value, Type type, Class<?> target) {
        if (target.isInstance(value)) {
            return value;
        }
        // A mapper would round a number, or print anything as text.
        if (mapper == null || target.getPackageName().equals("java.lang") || Number.class.isAssignableFrom(target)) {
            throw mismatch(value, target, null);
        }
        if (Generics.namesArguments(type)) {
            throw new Misfit(
                    "a mapper takes a class, so it cannot make a " + type + "; ask for a type with no arguments", null);
        }
        try {
            return target.cast(mapper.convert(value, target));
        } catch (RuntimeException e) {
            throw mismatch(value, target, e);
        }
    }

    /** The commonest come first, since a test for an interface is slow when it fails. */
    private @Nullable Object fromOther(Object value, Type type, Class<?> target) {
        if (value instanceof Number number) {
            return fromNumber(number, target);
        }
        if (value instanceof Map<?, ?> map) {
            return fromMap(map, type, target);
        }
        if (value instanceof List<?> list) {
            return fromList(list, type, target);
        }
        if (value instanceof OffsetDateTime time) {
            return target == Instant.class
                    ? time.toInstant()
                    : target == ZonedDateTime.class ? time.toZonedDateTime() : null;
        }
        if (!(value instanceof String text)) {
            return null;
        }
        if (target.isEnum() && mapper == null) {
            return Arrays.stream(target.getEnumConstants())
                    .filter(constant -> ((Enum<?>) constant).name().equals(text))
                    .findFirst()
                    .orElse(null);
        }
        if (target == Character.class && text.length() == 1) {
            return text.charAt(0);
        }
        Function<String, Object> parser = PARSERS.get(target);
        return parser == null ? null : parser.apply(text);
    }

    private static @Nullable Object fromNumber(Number number, Class<?> target) {
        if (number instanceof Long whole && target == Integer.class) {
            return Math.toIntExact(whole);
        }
        if (number instanceof Double real && target == Float.class) {
            return real.isNaN() || (double) real.floatValue() == real ? real.floatValue() : null;
        }
        if (target == BigDecimal.class) {
            return new BigDecimal(number.toString());
        }
        if (!Number.class.isAssignableFrom(target)) {
            return null;
        }
        BigDecimal exact = number instanceof Double real ? new BigDecimal(real) : new BigDecimal(number.toString());
        if (target == Double.class || target == Float.class) {
            Number nearest = target == Double.class ? (Number) exact.doubleValue() : (Number) exact.floatValue();
            boolean same = exact.compareTo(new BigDecimal(nearest.doubleValue())) == 0;
            // The decimal 0.1 is the double that prints as 0.1.
            boolean printsSame =
                    number instanceof BigDecimal && exact.compareTo(new BigDecimal(nearest.toString())) == 0;
            return same || printsSame ? nearest : null;
        }
        Function<BigDecimal, Object> whole = WHOLE_NUMBERS.get(target);
        return whole == null || Math.abs((long) exact.scale()) > LARGEST_EXPONENT ? null : whole.apply(exact);
    }

    private @Nullable Object fromList(List<?> list, Type type, Class<?> target) {
        if (target.isArray()) {
            Type itemType = type instanceof GenericArrayType generic
                    ? generic.getGenericComponentType()
                    : target.getComponentType();
            Object array = Array.newInstance(target.getComponentType(), list.size());
            for (int i = 0; i < list.size(); i++) {
                Array.set(array, i, within(i, list.get(i), itemType));
            }
            return array;
        }
        Collection<@Nullable Object> items =
                target.isAssignableFrom(ArrayList.class) ? new ArrayList<>(list.size()) : new LinkedHashSet<>();
        if (!target.isInstance(items)) {
            return null;
        }
        Type itemType = argument(type, 0);
        for (int i = 0; i < list.size(); i++) {
            items.add(within(i, list.get(i), itemType));
        }
        return items;
    }

    private @Nullable Object fromMap(Map<?, ?> map, Type type, Class<?> target) {
        // Class.isRecord calls into the JVM.
        if (target.getSuperclass() == Record.class && mapper == null) {
            return record(map, RecordShape.of(target), type);
        }
        if (!target.isAssignableFrom(LinkedHashMap.class)) {
            return null;
        }
        Type keyType = argument(type, 0);
        Map<@Nullable Object, @Nullable Object> converted = new LinkedHashMap<>();
        map.forEach((name, value) -> {
            Object key = WHOLE_NUMBERS.containsKey(rawClass(keyType)) ? new BigInteger(name.toString()) : name;
            converted.put(within(name, key, keyType), within(name, value, argument(type, 1)));
        });
        return converted;
    }

    private Object record(Map<?, ?> map, RecordShape shape, Type type) {
        @Nullable Object[] values = new Object[shape.size()];
        for (int i = 0; i < values.length; i++) {
            String name = shape.name(i);
            Object value = map.get(name);
            value = value != null || map.containsKey(name) ? value : map.get(shape.snakeName(i));
            values[i] = within(name, value, shape.type(i, type));
        }
        try {
            return shape.create(values);
        } catch (ReflectiveOperationException e) {
            throw new Misfit(shape.explain(e), e);
        }
    }

    private @Nullable Object within(Object keyOrIndex, @Nullable Object value, Type type) {
        try {
            return convert(value, type);
        } catch (Misfit misfit) {
            misfit.path.insert(0, keyOrIndex instanceof Integer ? "[" + keyOrIndex + "]" : "." + keyOrIndex);
            throw misfit;
        }
    }

    private static Misfit mismatch(@Nullable Object value, Class<?> target, @Nullable Throwable cause) {
        String found = value == null
                ? "null"
                : value instanceof Map
                        ? "map"
                        : value instanceof List ? "list" : value.getClass().getSimpleName();
        return new Misfit(
                "this " + found + " does not convert exactly to " + target.getTypeName() + "; ask for another type",
                cause);
    }

    private static final class Misfit extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final StringBuilder path = new StringBuilder();

        Misfit(String reason, @Nullable Throwable cause) {
            super(reason, cause, false, false);
        }
    }
}
