package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GenericsTest {
    record Order(int id) {}

    record Page<T, N>(List<T> items, N total) {}

    record Holder(Page<Order, Integer> page) {}

    record Box<T extends Number>(T value) {}

    record Stock(Map<String, Integer> counts) {}

    @Test
    void aValueOutsideTheBoundOfARawTypeDoesNotConvert() {
        assertThatThrownBy(() -> Lab.convert(Map.of("value", "x"), Box.class, null))
                .isInstanceOf(InvalidMessageException.class);
    }

    @Test
    void theLastOfTwoEqualKeysIsTheOneThatMustFit() {
        String job = "{\"job\":\"A@b\",\"data\":{\"counts\":{\"a\":\"x\",\"a\":1}}}";

        assertThat(Envelope.decode(job.getBytes(UTF_8)).data(Stock.class)).isEqualTo(new Stock(Map.of("a", 1)));
    }

    @Test
    void aGenericRecordTakesTheTypesThatWereAskedFor() {
        Type type = Holder.class.getRecordComponents()[0].getGenericType();
        Object received = Map.of("items", List.of(Map.of("id", 7L)), "total", 1L);

        assertThat(Lab.convert(received, type, null)).isEqualTo(new Page<>(List.of(new Order(7)), 1));
    }
}
