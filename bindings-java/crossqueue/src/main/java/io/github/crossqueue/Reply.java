package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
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

/** What the core answered: values one after another, or an error. One thread reads it, once. */
final class Reply {
    private final ByteBuffer bytes;

    Reply(byte[] bytes, int start) {
        this.bytes = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).position(start);
    }

    /** Throws the error, if this is one. */
    Reply checked() {
        if (bytes.get(bytes.position()) != Tag.ERROR) {
            return this;
        }
        bytes.get();
        Received error = Received.of(value());
        throw exception(error).at(error.optionalText("path"));
    }

    private static CrossqueueException exception(Received error) {
        String text = error.text("text");
        String id = error.optionalText("id");
        Outcome outcome = error.flag("unknown") ? Outcome.UNKNOWN : Outcome.NOT_STORED;
        return switch (error.text("kind")) {
            case "invalid_input" -> new InvalidInputException(text, outcome, id, null);
            case "invalid_message" -> new InvalidMessageException(text, id, error.optionalText("consequence"));
            case "configuration" -> new ConfigurationException(text, outcome, id, null);
            case "authentication" -> new AuthenticationException(text, outcome, id, null);
            case "connection" -> new ConnectionException(text, outcome, id, null);
            case "unroutable" -> new UnroutableException(text, outcome, id, null);
            case "rejected" -> new RejectedException(text, outcome, id, null);
            case "timeout" -> new DeadlineExceededException(text, outcome, id, null);
            case "task_failed" -> new TaskFailedException(text, id, Received.of(error.get("failure")));
            case "closed" -> new ClosedException(text, outcome, id, null);
            default -> new InternalException(text, outcome, id, null);
        };
    }

    String text() {
        return (String) requireNonNull(value());
    }

    long number() {
        return (Long) requireNonNull(value());
    }

    boolean flag() {
        return Boolean.TRUE.equals(value());
    }

    byte[] body() {
        return (byte[]) requireNonNull(value());
    }

    Received fields() {
        return Received.of(value());
    }

    @Nullable
    Object value() {
        return switch ((char) bytes.get()) {
            case Tag.NULL -> null;
            case Tag.FALSE -> false;
            case Tag.TRUE -> true;
            case Tag.INT -> bytes.getLong();
            case Tag.FLOAT -> bytes.getDouble();
            case Tag.TEXT -> string();
            case Tag.LIST -> list();
            case Tag.MAP -> map();
            case Tag.BIG_INT -> new BigInteger(string());
            case Tag.DECIMAL -> decimal(string());
            case Tag.INSTANT -> instant(dateTime(), bytes.getInt());
            case Tag.DATE -> dateTime().toLocalDate();
            case Tag.TIME -> dateTime().toLocalTime();
            case Tag.DATE_TIME -> dateTime();
            case Tag.UUID -> new UUID(bytes.getLong(), bytes.getLong());
            case Tag.BYTES -> byteArray();
            default ->
                throw new InternalException("the native library is not this jar's own", Outcome.UNKNOWN, null, null);
        };
    }

    /** Steps over a run of bytes whose length comes first, and returns where it starts. */
    private int skipRun() {
        int length = bytes.getInt();
        int start = bytes.position();
        bytes.position(start + length);
        return start;
    }

    private String string() {
        int start = skipRun();
        return new String(array(), start, bytes.position() - start, UTF_8);
    }

    private byte[] byteArray() {
        int start = skipRun();
        return Arrays.copyOfRange(array(), start, bytes.position());
    }

    @SuppressWarnings("ByteBufferBackingArray") // The constructor wrapped all of it.
    private byte[] array() {
        return bytes.array();
    }

    private List<@Nullable Object> list() {
        int count = bytes.getInt();
        List<@Nullable Object> list = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            list.add(value());
        }
        return list;
    }

    private Map<String, @Nullable Object> map() {
        int count = bytes.getInt();
        Map<String, @Nullable Object> map = new LinkedHashMap<>(count + count / 3 + 1);
        for (int i = 0; i < count; i++) {
            map.put(string(), value());
        }
        return map;
    }

    private LocalDateTime dateTime() {
        return LocalDateTime.of(
                bytes.getShort(), bytes.get(), bytes.get(), bytes.get(), bytes.get(), bytes.get(), bytes.getInt());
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
        while (all.bytes.hasRemaining()) {
            action.accept(all.bytes.getLong(), new Reply(batch, all.skipRun()));
        }
    }
}
