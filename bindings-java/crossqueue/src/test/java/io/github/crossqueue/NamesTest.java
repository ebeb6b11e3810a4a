package io.github.crossqueue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Keys that come often are sent by number. Nothing else may change once they are. */
class NamesTest {
    private static final int OFTEN = 200;

    private final Encoder<Work> encoder = Celery.builder().encoder(Transport.REDIS);

    private Object sent(Object value) {
        Step step = encoder.encode(Task.named("t").arg(value)).steps().get(0);
        return Envelope.decode((Step.Carrying) step).args().get(0);
    }

    @Test
    void everyKindOfKeyArrivesTheSameBeforeAndAfterItIsLearned() {
        Map<String, Object> map = new LinkedHashMap<>();
        // The last two have the same hash.
        for (String key :
                List.of("", "订单", "🎉", "a\"b", "a\nb", "__type__", "n".repeat(28), "n".repeat(29), "Aa", "BB")) {
            map.put(key, key);
        }
        List<Object> many = Collections.nCopies(OFTEN, map);

        assertThat(sent(Collections.nCopies(OFTEN, Map.of("Aa", 1L))))
                .isEqualTo(Collections.nCopies(OFTEN, Map.of("Aa", 1L)));
        assertThat(sent(many)).isEqualTo(many);
        assertThat(Names.slot(String.valueOf("Aa".toCharArray()))).isNotEqualTo(Names.NONE);
        assertThat(Names.slot("BB")).isEqualTo(Names.NONE);
    }

    @Test
    void whatIsRefusedStaysRefused() {
        Map<Object, String> refusals = Map.of(
                Map.of("__type__", "a", "__value__", "b"), "typed value",
                Map.of("7", 1, 7, 2), "args[0].7",
                Map.of("\ud83d", 1), "surrogate",
                Map.of("place", new Object()), "args[0].place");
        for (int i = 0; i < OFTEN; i++) {
            refusals.forEach((value, reason) -> assertThatThrownBy(() -> sent(value))
                    .isInstanceOf(InvalidInputException.class)
                    .hasMessageContaining(reason));
        }
    }

    @Test
    void threadsMayLearnKeysAtOnce() {
        IntStream.range(0, 400).parallel().forEach(i -> {
            List<Object> many = Collections.nCopies(OFTEN, Map.of("key" + i / 4, (long) i));
            assertThat(sent(many)).isEqualTo(many);
        });
    }
}
