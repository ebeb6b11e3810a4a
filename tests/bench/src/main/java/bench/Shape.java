package bench;

import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Collectors;

/** Kinds of payload, made of values that both sides take. Each is a task's keyword arguments. */
public enum Shape {
    /** Prose, with some quotes and line breaks. */
    TEXT,
    /** Integers, prices and doubles of full precision. */
    NUMBERS,
    /** Small maps inside lists inside maps. */
    NESTED,
    /** Chinese, Cyrillic, accents and emoji. */
    NON_ASCII,
    /** Records of plain values and an enum. */
    RECORDS,
    /** Records of a UUID, an instant and a decimal. */
    TYPED;

    enum Status {
        NEW,
        PAID,
        SHIPPED
    }

    record Line(String sku, int quantity, double price, boolean gift, Status status) {}

    record Payment(UUID id, Instant paidAt, BigDecimal amount) {}

    private static final String[] ENGLISH =
            "the order was shipped from our \"main\" warehouse and should arrive within three days.\n Please contact support if anything is missing, or reply to this message"
                    .split(" ", -1);
    private static final String[] WORLD =
            "订单已发货 预计三天内到达 заказ отправлен café Größe 🎉 ご注文 ありがとう order 42 ✓".split(" ", -1);

    /** A payload whose JSON has about {@code bytes} bytes. */
    Map<String, Object> payload(int bytes) throws IOException {
        Random random = new Random(bytes);
        List<Object> items = new ArrayList<>();
        Map<String, Object> payload = map("id", 1_234_567, "tenant", "acme", "items", items);
        for (int size = JacksonEnvelope.MAPPER.writeValueAsBytes(payload).length; size < bytes * 0.95; ) {
            Object item = item(random, Math.min(bytes / 32, 100));
            items.add(item);
            size += JacksonEnvelope.MAPPER.writeValueAsBytes(item).length + 1;
        }
        return payload;
    }

    private Object item(Random random, int words) {
        return switch (this) {
            case TEXT -> sentence(random, ENGLISH, words);
            case NON_ASCII -> sentence(random, WORLD, words / 2);
            case NUMBERS ->
                switch (random.nextInt(4)) {
                    case 0 -> (Object) random.nextInt(1000);
                    case 1 -> (Object) random.nextLong(1L << 41);
                    case 2 -> (Object) (random.nextInt(100_000) / 100.0);
                    default -> (Object) random.nextGaussian();
                };
            case RECORDS ->
                new Line(
                        "SKU-" + random.nextInt(100_000),
                        random.nextInt(10),
                        random.nextInt(10_000) / 100.0,
                        random.nextBoolean(),
                        Status.values()[random.nextInt(3)]);
            case TYPED ->
                new Payment(
                        new UUID(random.nextLong(), random.nextLong()),
                        Instant.ofEpochMilli(random.nextLong(1L << 41)),
                        BigDecimal.valueOf(random.nextInt(100_000), 2));
            case NESTED ->
                map(
                        "sku",
                        "SKU-" + random.nextInt(100_000),
                        "quantity",
                        random.nextInt(10),
                        "price",
                        map("amount", random.nextInt(10_000) / 100.0, "currency", "EUR"),
                        "gift",
                        random.nextBoolean(),
                        "tags",
                        new ArrayList<>(List.of("sale", "new")),
                        "note",
                        null);
        };
    }

    private static String sentence(Random random, String[] vocabulary, int words) {
        return random.ints(words, 0, vocabulary.length)
                .mapToObj(i -> vocabulary[i])
                .collect(Collectors.joining(" "));
    }

    private static Map<String, Object> map(Object... keysAndValues) {
        Map<String, Object> map = new LinkedHashMap<>();
        for (int i = 0; i < keysAndValues.length; i += 2) {
            map.put((String) keysAndValues[i], keysAndValues[i + 1]);
        }
        return map;
    }
}
