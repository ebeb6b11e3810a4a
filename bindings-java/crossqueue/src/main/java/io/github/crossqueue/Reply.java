package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.math.BigInteger;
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
    private final byte[] bytes;
    private int position;

    /** A large body, which came as an array of its own. */
    private byte @Nullable [] bodyApart;

    Reply(byte[] bytes, int start) {
        this.bytes = bytes;
        this.position = start;
    }

    Reply(byte[] bytes, byte[] bodyApart) {
        this.bytes = bytes;
        this.bodyApart = bodyApart;
    }

    /** Throws the error, if this is one. */
    Reply checked() {
        if (!takes(Tag.ERROR)) {
            return this;
        }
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
        return requireNonNull(optionalText());
    }

    /** The next value if it is text. Any other is left to be read. */
    @Nullable
    String optionalText() {
        return takes(Tag.TEXT) ? string() : null;
    }

    long number() {
        return (Long) requireNonNull(value());
    }

    boolean flag() {
        return int8() == Tag.TRUE;
    }

    byte[] body() {
        return int8() == Tag.BODY_APART ? requireNonNull(bodyApart) : byteArray();
    }

    Received fields() {
        return Received.of(value());
    }

    @Nullable
    Object value() {
        return switch ((char) int8()) {
            case Tag.NULL -> null;
            case Tag.FALSE -> false;
            case Tag.TRUE -> true;
            case Tag.INT -> int64();
            case Tag.FLOAT -> Double.longBitsToDouble(int64());
            case Tag.TEXT -> string();
            case Tag.LIST -> list();
            case Tag.MAP -> map();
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

    /** Steps over the next tag if it is this one. */
    private boolean takes(char tag) {
        boolean matches = bytes[position] == tag;
        position += matches ? 1 : 0;
        return matches;
    }

    private byte int8() {
        return bytes[position++];
    }

    private short int16() {
        return (short) ((int8() & 0xff) | (int8() << 8));
    }

    private int int32() {
        return (int16() & 0xffff) | (int16() << 16);
    }

    private long int64() {
        return (int32() & 0xffff_ffffL) | ((long) int32() << 32);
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
        int count = int32();
        List<@Nullable Object> list = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            list.add(value());
        }
        return list;
    }

    private Map<String, @Nullable Object> map() {
        int count = int32();
        Map<String, @Nullable Object> map = new LinkedHashMap<>(count + count / 3 + 1);
        for (int i = 0; i < count; i++) {
            map.put(string(), value());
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
