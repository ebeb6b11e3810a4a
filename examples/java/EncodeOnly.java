import io.github.crossqueue.Celery;
import io.github.crossqueue.Encoder;
import io.github.crossqueue.Envelope;
import io.github.crossqueue.Step;
import io.github.crossqueue.Task;
import io.github.crossqueue.Transport;
import io.github.crossqueue.Work;

/** Gets a task's exact bytes for a Redis client of your own, and checks them as a worker would. It needs no broker. */
public final class EncodeOnly {
    private EncodeOnly() {}

    public static void main(String[] args) {
        Encoder<Work> encoder = Celery.builder().encoder(Transport.REDIS);
        for (Step step : encoder.encode(Task.named("tasks.add").args(2, 3)).steps()) {
            if (step instanceof Step.Push push) {
                Envelope envelope = Envelope.validate(push.body(), Transport.REDIS);
                System.out.println("LPUSH " + push.key() + ": " + envelope.name() + envelope.args());
            }
        }
    }
}
