package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EnvelopeTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 100_000})
    void theSummaryOutlastsTheCallersArray(int size) {
        Plan plan =
                Celery.builder().encoder(Transport.REDIS).encode(Task.named("a").arg("x".repeat(size)));
        byte[] body = ((Step.Push) plan.steps().get(0)).body();

        Envelope envelope = Envelope.decode(body);
        Arrays.fill(body, (byte) 0);

        assertThat(envelope.summary()).containsEntry("task", "a").containsEntry("id", plan.id());
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 100_000})
    void aSummaryHasTheHeadersAsTheyWereWhenDecoded(int size) {
        List<String> trail = new ArrayList<>(List.of("x".repeat(size)));
        Map<String, Object> headers = new HashMap<>(Map.of("task", "a", "trail", trail));

        Envelope envelope = Envelope.reader().headers(headers).decode("[[], {}, {}]".getBytes(UTF_8));
        trail.clear();
        headers.put("task", "b");

        assertThat(envelope.summary())
                .containsEntry("headers", Map.of("task", "a", "trail", List.of("x".repeat(size))));
    }
}
