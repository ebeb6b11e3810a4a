package io.github.crossqueue;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.Type;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class GenericsTest {
    record Order(int id) {}

    record Page<T, N>(List<T> items, N total) {}

    record Holder(Page<Order, Integer> page) {}

    @Test
    void aGenericRecordTakesTheTypesThatWereAskedFor() {
        Type type = Holder.class.getRecordComponents()[0].getGenericType();
        Object received = Map.of("items", List.of(Map.of("id", 7L)), "total", 1L);

        assertThat(new Conversion(null).to(type, received, "result")).isEqualTo(new Page<>(List.of(new Order(7)), 1));
    }
}
