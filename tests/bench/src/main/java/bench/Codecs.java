package bench;

import static bench.JacksonEnvelope.MAPPER;

import bench.Rounds.Cost;
import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.rabbitmq.client.AMQP.BasicProperties;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Encoder;
import io.github.crossqueue.Envelope;
import io.github.crossqueue.Job;
import io.github.crossqueue.Laravel;
import io.github.crossqueue.ObjectJob;
import io.github.crossqueue.Step;
import io.github.crossqueue.Task;
import io.github.crossqueue.Transport;
import io.github.crossqueue.Work;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Function;

/** Encoding Laravel's jobs and RabbitMQ's tasks, and reading tasks and jobs. */
final class Codecs {
    private static final byte[] KEY = new byte[32];
    private static final String APP_KEY = "base64:" + Base64.getEncoder().encodeToString(KEY);

    private Codecs() {}

    /** Jackson reads base64 straight into the array. */
    @JsonIgnoreProperties(ignoreUnknown = true)
    @SuppressWarnings("ArrayRecordComponent")
    record KombuEnvelope(byte[] body, Map<String, Object> headers) {}

    @SuppressWarnings("ArrayRecordComponent")
    record AmqpTask(BasicProperties properties, byte[] body) {}

    record Order(int id, String tenant, List<Item> items) {}

    record Item(String sku, int quantity, Price price, boolean gift, List<String> tags, String note) {}

    record Price(double amount, String currency) {}

    record OrderJob(String job, Order data) {}

    static void report() throws Exception {
        for (int bytes : new int[] {300, 256 << 10}) {
            Map<String, Object> payload = Shape.NESTED.payload(bytes);
            String size = ", " + Table.size(bytes);
            job("Encode a job class" + size, "Jackson, a `StringBuilder`", payload, false);
            job("Encode an encrypted job" + size, "Jackson, `javax.crypto`", payload, true);
            handlerJob("Encode a handler job" + size, payload);
            onRabbitMq(size, payload);
            byte[] task = JacksonEnvelope.encode(ByHand.TASK, payload);
            read("Decode a task" + size, payload, task, () -> Envelope.decode(task));
            read("Validate and decode a task" + size, payload, task, () -> Envelope.validate(task, Transport.REDIS));
            records("Decode a job into records" + size, payload);
        }
    }

    private static void records(String work, Map<String, Object> payload) throws Exception {
        byte[] job = MAPPER.writeValueAsBytes(new OrderJob("Ship@handle", MAPPER.convertValue(payload, Order.class)));
        Callable<Order> ours = () -> Envelope.decode(job).data(Order.class);
        Callable<Order> jackson = () -> MAPPER.readValue(job, OrderJob.class).data();
        print(work, "Jackson", Rounds.raceCalls(ours, jackson, Codecs::json, json(payload)));
    }

    private static void handlerJob(String work, Map<String, Object> data) throws Exception {
        Encoder<Job> encoder = Laravel.builder().prefix("app-").encoder(Transport.REDIS);
        Callable<byte[]> ours =
                () -> ((Step.Push) encoder.encode(Job.handler(JobByHand.HANDLER).data(data))
                                .steps()
                                .get(0))
                        .body();
        Function<byte[], String> read =
                body -> json(Envelope.validate(body, Transport.REDIS).data());
        print(work, "Jackson", Rounds.raceCalls(ours, () -> JobByHand.handlerJob(data), read, json(data)));
    }

    private static void onRabbitMq(String size, Map<String, Object> kwargs) throws Exception {
        Encoder<Work> encoder = Celery.builder().encoder(Transport.RABBITMQ);
        Callable<Object> ours = () ->
                encoder.encode(Task.named(ByHand.TASK).kwargs(kwargs)).steps().get(1);
        Callable<Object> byHand =
                () -> new AmqpTask(RabbitByHand.taskProperties().build(), RabbitByHand.taskBody(kwargs));
        Function<Object, String> read = task -> json((task instanceof AmqpTask own
                        ? Envelope.reader()
                                .headers(own.properties().getHeaders())
                                .decode(own.body())
                        : Envelope.decode((Step.Publish) task))
                .kwargs());
        print(
                "Encode a task for RabbitMQ" + size,
                "Jackson, amqp-client",
                Rounds.raceCalls(ours, byHand, read, json(kwargs)));

        Step.Publish task = (Step.Publish) ours.call();
        Callable<Object> jackson =
                () -> MAPPER.readValue(task.body(), List.class).get(1);
        print(
                "Decode a task from RabbitMQ" + size,
                "Jackson",
                Rounds.raceCalls(() -> Envelope.decode(task).kwargs(), jackson, Codecs::json, json(kwargs)));
    }

    private static void job(String work, String peer, Map<String, Object> properties, boolean encrypted)
            throws Exception {
        Laravel.Builder settings = Laravel.builder().prefix("app-");
        Encoder<Job> encoder = (encrypted ? settings.appKey(APP_KEY) : settings).encoder(Transport.REDIS);
        JobByHand byHand = new JobByHand(KEY);
        Callable<byte[]> ours = () -> {
            ObjectJob job = Job.of(JobByHand.CLASS).properties(properties);
            return ((Step.Push) encoder.encode(encrypted ? job.encrypted() : job)
                            .steps()
                            .get(0))
                    .body();
        };
        Function<byte[], String> read =
                body -> json(Envelope.reader().appKey(APP_KEY).validate(body).data());
        print(work, peer, Rounds.raceCalls(ours, () -> byHand.encode(properties, encrypted), read, json(properties)));
    }

    private static void read(String work, Map<String, Object> payload, byte[] task, Callable<Envelope> ours)
            throws Exception {
        Callable<Object> jackson = () -> MAPPER.readValue(
                        MAPPER.readValue(task, KombuEnvelope.class).body(), List.class)
                .get(1);
        print(work, "Jackson", Rounds.raceCalls(() -> ours.call().kwargs(), jackson, Codecs::json, json(payload)));
    }

    private static void print(String work, String peer, List<Cost> costs) {
        Table.times(work, costs.get(0).time(), peer, costs.get(1).time());
    }

    /** Unlike the values, it is the same for an {@code Integer} and a {@code Long}. */
    private static String json(Object value) {
        return MAPPER.valueToTree(value).toString();
    }
}
