package starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static starter.Lab.PATIENCE;

import com.azure.core.credential.AccessToken;
import com.azure.core.credential.TokenCredential;
import io.github.crossqueue.Canvas;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Task;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;
import starter.empty.EmptyApp;

/** Microsoft's SDK on the libraries that Boot manages, against the stand-in and a stock worker. */
class ServiceBusTest {
    private static final String SETTING = "crossqueue.celery.service-bus.";
    private static final Task ADD = Task.named("tasks.add").args(2, 3);

    @BeforeAll
    static void startWorker() throws SocketException {
        assertThat(NetworkInterface.networkInterfaces())
                .as("run these tests with Maven, which starts them under `lab servicebus`")
                .allMatch(network -> network.getName().equals("lo"));
        String config = "{\"broker_transport_options\": {\"wait_time_seconds\": 1, \"polling_interval\": 0.05}}";
        var worker = Lab.worker(Lab.variable("LAB_SERVICEBUS_URL"), Lab.redis(), "celery", "--config", config);
        assertThat(Lab.line(Lab.start(worker))).isEqualTo("ready");
    }

    private static SpringApplicationBuilder app(String setting) {
        return Lab.app(EmptyApp.class)
                .properties(
                        SETTING + setting,
                        "crossqueue.celery.backend=" + Lab.redis(),
                        "crossqueue.celery.connection.timeout=2m");
    }

    private static SpringApplicationBuilder withConnectionString() {
        return app("connection-string=" + Lab.variable("LAB_SERVICEBUS_CONNECTION_STRING"));
    }

    @Test
    void aConnectionStringCarriesAChordAfterTheCommit() {
        var transaction =
                new TransactionTemplate(new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")));
        try (var app = withConnectionString().run()) {
            Canvas chord = Canvas.chord(List.of(ADD, ADD), Task.named("tasks.sum"));
            var result = transaction.execute(status -> app.getBean(Celery.class).send(chord));

            assertThat(result.get(PATIENCE)).isEqualTo(10L);
        }
    }

    @Test
    void aNamespaceSignsInWithTheCredentialBean() {
        AtomicInteger asked = new AtomicInteger();
        TokenCredential credential = request -> {
            asked.incrementAndGet();
            return Mono.just(new AccessToken(
                    "lab-token", OffsetDateTime.now(ZoneOffset.UTC).plusHours(1)));
        };
        try (var app = Lab.withBean(app("namespace=localhost"), TokenCredential.class, credential)
                .run()) {
            assertThat(app.getBean(Celery.class).send(ADD).get(PATIENCE)).isEqualTo(5L);
        }
        assertThat(asked).hasPositiveValue();
    }

    @Test
    void settingsThatDoNotFitStopTheStart() {
        assertThatThrownBy(() -> app("namespace=localhost").run()).hasMessageContaining("TokenCredential bean");
        assertThatThrownBy(() -> withConnectionString()
                        .properties(SETTING + "namespace=localhost")
                        .run())
                .hasMessageContaining("not both")
                .hasMessageNotContaining("lab-key");
        assertThatThrownBy(() -> withConnectionString()
                        .properties("crossqueue.celery.broker=" + Lab.redis())
                        .run())
                .hasMessageContaining("not both");
    }
}
