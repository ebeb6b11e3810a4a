import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Canvas;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Task;
import io.github.crossqueue.TaskState;
import io.github.crossqueue.Updates;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Pipelines sends, runs workflows and follows progress. Arguments: the URLs of the broker and of a Redis backend. */
public final class RunWorkflows {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    record Progress(int done, int total) {}

    private RunWorkflows() {}

    public static void main(String[] args) {
        try (Celery celery = Celery.builder().broker(args[0]).backend(args[1]).build()) {
            Task add = Task.named("tasks.add");

            CompletableFuture<Integer> sum =
                    celery.sendAsync(add.args(1, 2)).thenCompose(sent -> sent.getAsync(Integer.class, PATIENCE));
            System.out.println("async: " + sum.join());

            AsyncResult chain = celery.send(Canvas.chain(add.args(1, 2), add.args(10)));
            System.out.println("chain: " + chain.parts().get(0).get(PATIENCE) + " then " + chain.get(PATIENCE));

            Canvas chord = Canvas.chord(List.of(add.args(1, 2), add.args(3, 4)), Task.named("tasks.sum"));
            System.out.println("chord: " + celery.send(chord).get(PATIENCE));

            try (Updates updates =
                    celery.send(Task.named("tasks.progress").args(3)).updates()) {
                for (TaskState state = updates.next(PATIENCE); !state.isReady(); state = updates.next(PATIENCE)) {
                    System.out.println(state.name() + ": " + state.result(Progress.class));
                }
            }
        }
    }
}
