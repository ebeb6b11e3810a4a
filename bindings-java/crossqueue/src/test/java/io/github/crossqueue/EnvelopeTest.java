package io.github.crossqueue;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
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
}
