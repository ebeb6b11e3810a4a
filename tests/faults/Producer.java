import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Celery;
import io.github.crossqueue.ClientBuilder;
import io.github.crossqueue.Consumer;
import io.github.crossqueue.CrossqueueException;
import io.github.crossqueue.Delivery;
import io.github.crossqueue.Job;
import io.github.crossqueue.Laravel;
import io.github.crossqueue.Message;
import io.github.crossqueue.Publisher;
import io.github.crossqueue.QueueSettings;
import io.github.crossqueue.Task;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Obeys the commands that producer.py describes. Its arguments are options, as NAME=VALUE. */
final class Producer {
    private static final Duration PATIENCE = Duration.ofMinutes(10);
    private static final List<String> FORMS = List.of("task", "job", "plain");

    private final String queue;
    private final Celery celery;
    private final Laravel laravel;
    private final Publisher publisher;
    private final Consumer consumer;

    private Producer(Map<String, String> options) {
        queue = options.remove("queue");
        Celery.Builder tasks = Celery.builder().option("backend", options.remove("backend"));
        celery = configured(tasks, options).defaultQueue(queue).build();
        laravel = configured(Laravel.builder(), options)
                .prefix("")
                .defaultQueue(queue)
                .build();
        publisher = configured(Publisher.builder(), options).build();
        consumer = configured(Consumer.builder(), options)
                .queue(queue)
                .lease(Duration.ofSeconds(2))
                .build();
    }

    private static <B extends ClientBuilder<B>> B configured(B builder, Map<String, String> options) {
        options.forEach((name, value) -> {
            switch (name) {
                case "broker" -> builder.broker(List.of(value.split(";", -1)));
                case "timeout" -> builder.timeout(Duration.ofSeconds(Long.parseLong(value)));
                case "heartbeat" -> builder.heartbeat(Duration.ofSeconds(Long.parseLong(value)));
                case "caFile" -> builder.caFile(Path.of(value));
                case "certFile", "keyFile" ->
                    builder.clientCertificate(Path.of(options.get("certFile")), Path.of(options.get("keyFile")));
                case "maxQueuedBytes" -> builder.maxQueuedBytes(Long.parseLong(value));
                case "resendUnknown" -> builder.resendUnknown(true);
                case "masterName" -> builder.masterName(value);
                case "sentinelPassword" -> builder.sentinelPassword(value);
                case "waitReplicas" -> builder.waitReplicas(Integer.parseInt(value));
                case "quorum" -> builder.queueSettings(QueueSettings.quorum());
                default -> throw new IllegalArgumentException(name);
            }
        });
        return builder;
    }

    public static void main(String[] args) throws Exception {
        Map<String, String> options = new HashMap<>();
        Arrays.stream(args).map(option -> option.split("=", 2)).forEach(pair -> options.put(pair[0], pair[1]));
        Producer producer = new Producer(options);
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines()
                .forEach(line -> producer.obey(line.split(" ", -1)));
    }

    private void obey(String[] words) {
        try {
            switch (words[0]) {
                case "call" -> call();
                case "receive" -> receive();
                case "time" -> time(words[1], Duration.ofMillis(Long.parseLong(words[2])));
                default ->
                    send(Long.parseLong(words[1]), Long.parseLong(words[2]), words[3], Integer.parseInt(words[4]));
            }
        } catch (CrossqueueException e) {
            System.err.println(e);
            System.out.println("answer " + e.kind());
        }
    }

    private void call() {
        AsyncResult result = celery.send(Task.named("tasks.add").args(2, 3));
        System.out.println("answer sent");
        System.out.println("answer " + result.get(PATIENCE));
    }

    private void receive() {
        Delivery delivery = consumer.receive(PATIENCE).orElseThrow();
        delivery.ack();
        System.out.println("answer " + delivery.message().text());
    }

    private void time(String call, Duration timeout) {
        long start = System.nanoTime();
        String kind = "-";
        try {
            switch (call) {
                case "receive" -> consumer.receive(timeout).ifPresent(Delivery::ack);
                case "ping" -> celery.ping(timeout);
                case "get" -> celery.result(queue).get(timeout);
                case "request" -> publisher.request(Message.of("").queue(queue), timeout);
                case "health" -> celery.checkHealth(timeout);
                case "close-celery" -> celery.close();
                case "close-publisher" -> publisher.close();
                case "close-consumer" -> consumer.close();
                default -> throw new IllegalArgumentException(call);
            }
        } catch (CrossqueueException e) {
            System.err.println(e);
            kind = e.kind();
        }
        System.out.println("answer " + kind + " " + (System.nanoTime() - start) / 1_000_000);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private void send(long first, long count, String form, int bytes) {
        String padding = "hunter2".repeat(bytes / 7);
        for (long next = first; next < first + count; next++) {
            long number = next;
            String id = "00000000-0000-4000-8000-"
                    + Long.toString(1_000_000_000_000L + number).substring(1);
            long start = System.nanoTime();
            begin(form.equals("mix") ? FORMS.get((int) (number % 3)) : form, id, padding)
                    .whenComplete((sent, failure) -> System.out.println(
                            number + " " + outcome(id, failure) + " " + (System.nanoTime() - start) / 1_000_000));
        }
    }

    private CompletableFuture<?> begin(String form, String id, String padding) {
        return switch (form) {
            case "task" -> celery.sendAsync(Task.named("tasks.echo").arg(padding).id(id));
            case "job" ->
                laravel.dispatchAsync(
                        Job.of("App\\Jobs\\RecordJob").property("tag", padding).id(id));
            default -> publisher.publishAsync(Message.of(id + padding).queue(queue));
        };
    }

    private static String outcome(String id, Throwable failure) {
        if (failure == null) {
            return "stored -";
        }
        CrossqueueException error = (CrossqueueException) failure;
        System.err.println(error);
        boolean isItsOwn = error.id().map(id::equals).orElse(true);
        return (isItsOwn ? error.outcome().name().toLowerCase(Locale.ROOT) : "misnamed") + " " + error.kind();
    }
}
