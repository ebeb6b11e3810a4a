package bench;

import io.github.crossqueue.Celery;
import io.github.crossqueue.Encoder;
import io.github.crossqueue.Envelope;
import io.github.crossqueue.Step;
import io.github.crossqueue.Task;
import io.github.crossqueue.Transport;
import io.github.crossqueue.Work;
import java.io.IOException;
import java.util.Map;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Java values to the bytes of a Celery task for Redis. */
@State(Scope.Benchmark)
public class Encoding {
    private static final String TASK = "tasks.bench";

    @Param
    public Shape shape;

    @Param("300")
    public int bytes;

    private Map<String, Object> payload;
    private Encoder<Work> encoder;
    private boolean isOurTurn;

    @Setup
    public void checkThatBothDoTheSameWork() throws IOException {
        payload = shape.payload(bytes);
        encoder = Celery.builder().encoder(Transport.REDIS);
        if (!Envelope.validate(crossqueue(), Transport.REDIS)
                .kwargs()
                .equals(Envelope.validate(jackson(), Transport.REDIS).kwargs())) {
            throw new IllegalStateException("the two envelopes carry different data");
        }
    }

    /** The sides take turns, starting with Crossqueue, since a shared machine's speed drifts within seconds. */
    @Setup(Level.Iteration)
    public void changeSides() {
        isOurTurn = !isOurTurn;
    }

    @Benchmark
    public byte[] encode() throws IOException {
        return isOurTurn ? crossqueue() : jackson();
    }

    byte[] crossqueue() {
        return ((Step.Push)
                        encoder.encode(Task.named(TASK).kwargs(payload)).steps().get(0))
                .body();
    }

    byte[] jackson() throws IOException {
        return JacksonEnvelope.encode(TASK, payload);
    }
}
