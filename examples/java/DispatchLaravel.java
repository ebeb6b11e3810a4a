import io.github.crossqueue.Job;
import io.github.crossqueue.Laravel;

/** Dispatches an ordinary Laravel job. Argument: the URL of the app's Redis. */
public final class DispatchLaravel {
    private DispatchLaravel() {}

    public static void main(String[] args) {
        try (Laravel laravel =
                Laravel.builder().broker(args[0]).prefix("shop-database-").build()) {
            Job job = Job.of("App\\Jobs\\SendInvoice").property("orderId", 42).tries(3);
            String uuid = laravel.dispatch(job);
            System.out.println("Dispatched " + job.name() + " as " + uuid);
        }
    }
}
