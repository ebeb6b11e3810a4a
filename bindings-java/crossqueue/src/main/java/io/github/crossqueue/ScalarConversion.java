package io.github.crossqueue;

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
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The part of a {@link Conversion} that takes a value whole: a scalar, or what only the user's mapper can make. */
final class ScalarConversion {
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

    ScalarConversion(@Nullable ValueMapper mapper) {
        this.mapper = mapper;
    }

    static boolean isWholeNumber(Class<?> type) {
        return WHOLE_NUMBERS.containsKey(type);
    }

    /** {@code raw} is the class of {@code type}. */
    @Nullable
    Object convert(@Nullable Object value, Type type, Class<?> raw) {
        // Most values are already what is asked for.
        if (value != null && value.getClass() == raw) {
            return value;
        }
        if (raw == void.class || raw == Void.class || (value == null && !raw.isPrimitive())) {
            return null;
        }
        if (value == null) {
            throw Misfit.of(null, raw, null);
        }
        Class<?> target = raw.isPrimitive() ? BOXES.getOrDefault(raw, raw) : raw;
        if (target.isInstance(value)) {
            return value;
        }
        Object converted;
        try {
            converted = fromOther(value, target);
        } catch (ArithmeticException | IllegalArgumentException | DateTimeParseException e) {
            // Their messages quote the value, so they are not kept as the cause.
            throw Misfit.of(value, target, null);
        }
        return converted != null ? converted : mapped(value, type, target);
    }

    private @Nullable Object mapped(Object value, Type type, Class<?> target) {
        // A mapper would round a number, or print anything as text.
        if (mapper == null || target.getPackageName().equals("java.lang") || Number.class.isAssignableFrom(target)) {
            throw Misfit.of(value, target, null);
        }
        if (Generics.namesArguments(type)) {
            throw new Misfit(
                    "a mapper takes a class, so it cannot make a " + type + "; ask for a type with no arguments", null);
        }
        try {
            return target.cast(mapper.convert(value, target));
        } catch (RuntimeException e) {
            throw Misfit.of(value, target, e);
        }
    }

    private @Nullable Object fromOther(Object value, Class<?> target) {
        if (value instanceof Number number) {
            return fromNumber(number, target);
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
            return constant(target, text);
        }
        if (target == Character.class && text.length() == 1) {
            return text.charAt(0);
        }
        Function<String, Object> parser = PARSERS.get(target);
        return parser == null ? null : parser.apply(text);
    }

    @SuppressWarnings({"unchecked", "rawtypes"}) // No type can be named for an enum that is only known at run time.
    private static Object constant(Class<?> type, String name) {
        return Enum.valueOf((Class) type, name);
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
}
