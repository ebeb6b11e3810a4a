package io.github.crossqueue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.github.crossqueue.ValueRow.Status;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ValuesTest {
    private static final Task TASK = Task.named("t");

    private final RecordingSender sender = new RecordingSender();

    record Account(
            @JsonProperty("account_id") int id, @JsonIgnore String password, Tier tier) {}

    enum Tier {
        @JsonProperty("gold")
        GOLD
    }

    record Order(long orderId, List<Line> lines, Map<Integer, Status> history, Optional<Instant> paidAt) {}

    record Line(UUID id, double price) {}

    static final class Bean {
        public String name = "bean";
    }

    private Envelope sent(Celery.Builder builder, Task task) {
        try (Celery celery = builder.sender(sender).build()) {
            celery.send(task);
        }
        return sender.sent().get(0);
    }

    private InvalidInputException refusal(Celery.Builder builder, Task task) {
        var refusal = catchThrowableOfType(InvalidInputException.class, () -> sent(builder, task));
        assertThat(sender.plans()).isEmpty();
        return refusal;
    }

    @Test
    void theMapperHandlesOtherObjectsAndWinsForRecordsAndEnums() {
        Task task = TASK.args(new Bean(), Map.of(Tier.GOLD, Tier.GOLD))
                .kwargs(new Account(7, "secret", Tier.GOLD))
                .kwarg("more", true);

        Envelope envelope = sent(Celery.builder().mapper(Lab.JSON::convertValue), task);

        assertThat(envelope.args()).containsExactly(Map.of("name", "bean"), Map.of("gold", "gold"));
        assertThat(envelope.kwargs()).isEqualTo(Map.of("account_id", 7L, "tier", "gold", "more", true));
    }

    @Test
    void aMapperMayUseCrossqueueItself() {
        Encoder<Work> inner = Celery.builder().encoder(Transport.REDIS);

        Envelope envelope = sent(
                Celery.builder()
                        .mapper((value, type) -> inner.encode(TASK.id("inner")).id()),
                TASK.args("a", new Bean(), "z"));

        assertThat(envelope.args()).containsExactly("a", "inner", "z");
    }

    @Test
    void descriptionsAreImmutableAndTheLaterKeywordWins() {
        Object[] args = {1};
        Task base = TASK.args(args).kwarg("a", 1).kwarg("b", 1);
        args[0] = 2;
        Task changed = base.arg(3).kwarg("a", 2);

        sent(Celery.builder(), base);
        sent(Celery.builder(), changed);
        sent(Celery.builder(), base);

        assertThat(sender.sent().stream().map(sent -> sent.args() + " " + sent.kwargs()))
                .containsExactly("[1] {a=1, b=1}", "[1, 3] {a=2, b=1}", "[1] {a=1, b=1}");
        assertThat(sender.plans().stream().map(Plan::id)).doesNotHaveDuplicates();
    }

    static Stream<Arguments> refusals() {
        return Stream.of(
                Arguments.of(TASK.kwarg("order", List.of(new Bean())), "kwargs.order[0]", "give the builder a mapper"),
                Arguments.of(TASK.arg("secret\ud83d"), "args[0]", "surrogate"),
                Arguments.of(TASK.arg("\ude00secret"), "args[0]", "surrogate"),
                Arguments.of(TASK.arg("secret".repeat(20) + "\ud83d\ud83d\ude00"), "args[0]", "surrogate"),
                Arguments.of(TASK.arg(Map.of(1.5, "secret")), "args[0]", "not java.lang.Double"),
                Arguments.of(TASK.arg(Map.of(1, "secret", "1", "b")), "args[0].1", "same text"),
                Arguments.of(TASK.arg(Instant.MAX), "args[0]", "year"),
                Arguments.of(TASK.arg(LocalDate.MIN), "args[0]", "year"),
                Arguments.of(TASK.arg(TASK), "args[0]", "Canvas"),
                Arguments.of(TASK.arg(Php.model("A", 1)), "args[0]", "Laravel job"),
                Arguments.of(TASK.kwargs("secret").kwarg("a", 1), "kwargs", "expected a map"),
                Arguments.of(TASK.priority(-1), "priority", "0 to 255"));
    }

    @ParameterizedTest
    @MethodSource("refusals")
    void aRefusalHasThePathAndNoData(Task task, String path, String reason) {
        InvalidInputException refusal = refusal(Celery.builder(), task);

        assertThat(refusal.path()).hasValue(path);
        assertThat(refusal).hasMessageContaining(reason);
        assertThat(refusal + " " + task).doesNotContain("secret");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFailingMapperIsTheCause(boolean onAKey) {
        RuntimeException broken = new IllegalStateException();
        Celery.Builder builder = Celery.builder().mapper((value, type) -> {
            throw broken;
        });

        assertThat(refusal(builder, TASK.arg(onAKey ? Map.of(Tier.GOLD, 1) : new Bean())))
                .hasCause(broken)
                .hasMessageStartingWith("args[0]");
    }

    @Test
    void ofTwoFailuresTheOneThatIsNamedIsTheCause() {
        Celery.Builder builder = Celery.builder().mapper((value, type) -> {
            throw new IllegalStateException(value.getClass().getSimpleName());
        });

        assertThat(refusal(builder, TASK.arg(new Bean()).kwarg("tier", Tier.GOLD)))
                .hasMessageStartingWith("args[0]")
                .hasRootCauseMessage("Bean");
    }

    @Test
    @Timeout(60)
    @SuppressWarnings("ModifyingCollectionWithItself")
    void aCycleThatBranchesEndsInTheDepthError() {
        List<Object> cycle = new ArrayList<>();
        cycle.add(cycle);
        cycle.add(cycle);

        assertThat(refusal(Celery.builder(), TASK.arg(cycle).kwarg("again", cycle)))
                .hasMessageStartingWith("args[0][0]")
                .hasMessageContaining("contains itself");
    }

    @Test
    @Timeout(60)
    void aValueThatSharesItselfIntoTerabytesEndsInTheSizeError() {
        Object shared = "x".repeat(1000);
        for (int level = 0; level < 40; level++) {
            shared = List.of(shared, shared);
        }

        assertThat(refusal(Celery.builder().maxMessageBytes(1 << 20).maxDecompressedBytes(1 << 20), TASK.arg(shared)))
                .hasMessageContaining("over 1048576 bytes");
    }

    @Test
    void theDeepestAllowedNestingIsSent() {
        Object nested = 1L;
        for (int level = 0; level < 500; level++) {
            nested = Optional.of(List.of(nested));
        }

        assertThat(Celery.builder()
                        .maxDepth(500)
                        .encoder(Transport.REDIS)
                        .encode(TASK.arg(nested))
                        .steps())
                .hasSize(1);
    }

    @Test
    void aResultConvertsToNestedRecords() {
        UUID id = UUID.randomUUID();
        Map<String, Object> result = Map.of(
                "order_id",
                7L,
                "lines",
                List.of(Map.of("id", id.toString(), "price", 2L)),
                "history",
                Map.of("1", "PAID"),
                "extra",
                true);

        assertThat(Lab.convert(result, Order.class, null))
                .isEqualTo(new Order(7, List.of(new Line(id, 2)), Map.of(1, Status.PAID), Optional.empty()));
        assertThat(Lab.convert(Map.of("account_id", 7L, "tier", "gold"), Account.class, Lab.JSON::convertValue))
                .isEqualTo(new Account(7, null, Tier.GOLD));
        assertThatThrownBy(() -> Lab.convert(
                        Map.of("orderId", 7L, "lines", List.of(Map.of("price", "secret"))), Order.class, null))
                .isInstanceOf(InvalidMessageException.class)
                .hasMessageStartingWith("result.lines[0].price:")
                .hasMessageNotContaining("secret");
    }

    @Test
    void aRecordTakesTheExactKeyWhereverItStandsAndPassesOverTheOthers() {
        List<Object> unknown = Arrays.asList(
                Map.of("orderId", List.of(1)), 1.5, null, true, UUID.randomUUID(), Instant.EPOCH, new byte[3], "text");
        Map<String, Object> result = new LinkedHashMap<>();
        result.put("order_id", "not a number");
        unknown.forEach(value -> result.put("unknown" + result.size(), value));
        result.put("lines", List.of());
        result.put("orderId", 7);

        Order order = new Order(7, List.of(), null, Optional.empty());
        assertThat(Lab.convert(List.of(result, result), Order[].class, null)).isEqualTo(new Order[] {order, order});
    }

    @Test
    void anArrayOfAnyPrimitiveIsAList() {
        List<Object> arrays = List.of(
                new int[] {-1, 1000},
                new long[] {1L << 40},
                new short[] {-2},
                new double[] {0.1},
                new float[] {0.5f},
                new boolean[] {true, false},
                new int[0]);

        assertThat(Lab.convert(arrays, Object.class, null))
                .hasToString("[[-1, 1000], [1099511627776], [-2], [0.1], [0.5], [true, false], []]");
    }

    @Test
    void keysThatLookAlikeStayApart() {
        Map<String, Object> result = new LinkedHashMap<>();
        for (String key : List.of("", "a1b2c", "a3b4c", "é", "k".repeat(100))) {
            result.put(key, key);
        }

        assertThat(Lab.convert(List.of(result, result), Object.class, null)).isEqualTo(List.of(result, result));
    }

    static Stream<Arguments> numbers() {
        return Stream.of(
                Arguments.of(5L, int.class, 5),
                Arguments.of(2.0, Long.class, 2L),
                Arguments.of(0.5, Float.class, 0.5f),
                Arguments.of(0.1, BigDecimal.class, new BigDecimal("0.1")),
                Arguments.of(new BigDecimal("0.10"), Double.class, 0.1),
                Arguments.of(1L << 53, Double.class, 0x1p53),
                Arguments.of((1L << 53) + 1, Double.class, null),
                Arguments.of(1L << 31, Integer.class, null),
                Arguments.of(2.5, Integer.class, null),
                Arguments.of(0.1, Float.class, null),
                Arguments.of(Double.NaN, Long.class, null),
                Arguments.of(new BigDecimal("1E+999999999"), BigInteger.class, null),
                Arguments.of("5", Integer.class, null),
                Arguments.of(5L, String.class, null),
                Arguments.of(null, int.class, null));
    }

    @ParameterizedTest
    @MethodSource("numbers")
    void numbersConvertExactlyOrNotAtAllEvenWithAMapper(Object value, Class<?> type, Object expected) {
        Supplier<Object> convert = () -> Lab.convert(value, type, Lab.JSON::convertValue);
        if (expected == null) {
            assertThatThrownBy(convert::get).isInstanceOf(InvalidMessageException.class);
        } else {
            assertThat(convert.get()).isEqualTo(expected);
        }
    }
}
