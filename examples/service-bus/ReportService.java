import io.github.crossqueue.Celery;
import io.github.crossqueue.Task;
import io.github.crossqueue.servicebus.ServiceBusSender;
import java.time.Duration;
import java.time.LocalDate;

/** Asks the worker in report_worker.py for a report, over Azure Service Bus. */
public final class ReportService {
    private ReportService() {}

    public static void main(String[] args) {
        ServiceBusSender sender = ServiceBusSender.connectionString(System.getenv("SERVICE_BUS_CONNECTION_STRING"))
                .build();
        try (Celery celery = Celery.builder()
                .sender(sender)
                .backend(System.getenv("CELERY_RESULT_BACKEND"))
                .build()) {
            Task report = Task.named("tasks.generate_report")
                    .kwarg("customer", "acme")
                    .kwarg("month", LocalDate.of(2026, 3, 1))
                    .queue("reports");
            System.out.println(celery.send(report).get(Duration.ofMinutes(2)));
        }
    }
}
