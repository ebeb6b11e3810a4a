package starter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static starter.Lab.redis;

import com.example.shop.ShopApplication;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExampleTest {
    @Test
    void theShopReachesBothWorkers(@TempDir Path state) {
        Lab.shared();
        Path resources = Lab.ROOT.resolve("examples/spring-boot/src/main/resources");
        String queue = Lab.unique();
        PrintStream console = System.out;
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            ShopApplication.main(new String[] {
                "--spring.config.location=file:" + resources.resolve("application.properties"),
                "--spring.sql.init.schema-locations=file:" + resources.resolve("schema.sql"),
                "--crossqueue.celery.broker=" + redis(),
                "--crossqueue.celery.backend=" + redis(),
                "--crossqueue.celery.default-queue=" + Lab.QUEUE,
                "--crossqueue.laravel.broker=" + redis(),
                "--crossqueue.laravel.default-queue=" + queue,
            });
        } finally {
            System.setOut(console);
        }

        assertThat(printed.toString(UTF_8)).contains("2 + 3 = 5", "Placed order 42 for 100");
        assertThat(Lab.output("artisan", "13", "--state", state.toString(), "queue:work", "--once", "--queue=" + queue))
                .contains("Sent the invoice for order 42");
    }
}
