import io.github.crossqueue.Celery;
import io.github.crossqueue.Envelope;
import io.github.crossqueue.RecordingSender;
import io.github.crossqueue.Task;
import java.math.BigDecimal;

/** Checks what code sends, as a unit test would. It needs no broker. */
public final class RecordSends {
    record Order(long id, BigDecimal total) {}

    private RecordSends() {}

    public static void main(String[] args) {
        RecordingSender sender = new RecordingSender();
        try (Celery celery = Celery.builder().sender(sender).build()) {
            celery.send(Task.named("orders.ship").kwargs(new Order(42, new BigDecimal("19.90"))));
        }
        Envelope sent = sender.sent().get(0);
        System.out.println(sent.name() + " " + sent.kwargs());
    }
}
