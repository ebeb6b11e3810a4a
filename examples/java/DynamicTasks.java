import io.github.crossqueue.Celery;
import io.github.crossqueue.Task;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** Lists the functions of the worker in examples/dynamic-tasks, runs one, and repeats it. */
public final class DynamicTasks {
    private static final Duration WAIT = Duration.ofMinutes(1);

    private DynamicTasks() {}

    public static void main(String[] args) {
        try (Celery celery = Celery.builder()
                .broker(System.getenv("CELERY_BROKER_URL"))
                .backend(System.getenv("CELERY_RESULT_BACKEND"))
                .build()) {
            Listing listing = celery.send(Task.named("dynamic.list")).get(Listing.class, WAIT);
            listing.functions().forEach(function -> System.out.println(function.name() + ": " + function.doc()));

            Task run = Task.named("dynamic.run")
                    .kwarg("function", "jobs.prices.with_tax")
                    .kwarg("args", List.of(1000));
            System.out.println("run: " + celery.send(run).get(WAIT));

            Task repeat = Task.named("dynamic.repeat")
                    .kwargs(Map.of("name", "prices", "function", "jobs.prices:with_tax", "every", 0.5))
                    .kwarg("args", List.of(50));
            Map<?, ?> series = celery.send(repeat).get(Map.class, WAIT);
            for (int number = 1; number <= 2; number++) {
                String id = series.get("run_prefix") + Integer.toString(number);
                System.out.println("run " + number + ": " + celery.result(id).get(WAIT));
            }
            System.out.println(
                    "series: " + celery.result("series:prices").state().name());

            celery.send(Task.named("dynamic.cancel").kwarg("name", "prices")).get(WAIT);
            System.out.println(
                    "series: " + celery.result("series:prices").state().name());
        }
    }

    /** What {@code dynamic.list} returns. */
    public record Listing(List<Offered> functions, Map<String, String> broken) {}

    /** One function of the worker. */
    public record Offered(String name, List<String> parameters, String doc) {}
}
