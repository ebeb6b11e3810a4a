import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Task;
import io.github.crossqueue.TaskFailedException;
import java.time.Duration;

/** Calls a Celery task and prints its result. Arguments: the URLs of the broker and of the result backend. */
public final class CallCelery {
    private CallCelery() {}

    public static void main(String[] args) {
        try (Celery celery = Celery.builder().broker(args[0]).backend(args[1]).build()) {
            AsyncResult result = celery.send(Task.named("tasks.add").args(2, 3).kwarg("scale", 10));
            Integer sum = result.get(Integer.class, Duration.ofMinutes(1));
            System.out.println("tasks.add(2, 3, scale=10) returned " + sum);

            try {
                celery.send(Task.named("tasks.fail").arg("out of stock")).get(Duration.ofMinutes(1));
            } catch (TaskFailedException e) {
                System.out.println("tasks.fail raised " + e.exceptionType() + e.arguments());
            }
        }
    }
}
