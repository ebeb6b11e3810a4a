package starter;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.crossqueue.Celery;
import io.github.crossqueue.Task;
import java.math.BigDecimal;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.springframework.util.ClassUtils;
import starter.app.Tasks;
import starter.app.WholeApp;

/** Maven runs this with none of the starter's optional libraries. */
class BareTest {
    @Test
    void theStarterNeedsNoneOfThem() {
        assertThat(new String[] {
                    "com.fasterxml.jackson.databind.ObjectMapper",
                    "tools.jackson.databind.ObjectMapper",
                    "com.azure.core.credential.TokenCredential",
                    "io.opentelemetry.api.trace.Span",
                    "io.micrometer.core.instrument.MeterRegistry",
                    "org.springframework.transaction.TransactionManager",
                    "org.springframework.boot.actuate.health.Health",
                    "org.springframework.boot.health.contributor.Health"
                })
                .noneMatch(name -> ClassUtils.isPresent(name, null));
        String queue = Lab.unique();
        try (var app = Lab.app(WholeApp.class)
                .properties("crossqueue.celery.broker=" + Lab.redis(), "crossqueue.celery.default-queue=" + queue)
                .run()) {
            Task task = app.getBean(Tasks.class).span();
            app.getBean(Celery.class).send(task.arg(new Tasks.Order(1, BigDecimal.ONE, Instant.EPOCH)));
        }

        assertThat(Lab.count(Lab.redis(), queue)).isOne();
    }
}
