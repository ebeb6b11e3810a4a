package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import bench.Queue.Broker;
import bench.Rounds.Cost;
import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Canvas;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Task;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Pipeline;
import redis.clients.jedis.params.SetParams;

/**
 * Awaiting the results of 10,000 tasks on Redis. A real worker runs them once, and is then stopped, since it is far
 * slower than either client. The rounds await its stored results, or the same bytes as they are stored again.
 */
final class Results {
    private static final int COUNT = 10_000;
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final List<Long> VALUES = LongStream.range(0, COUNT).boxed().toList();

    private final Celery celery;
    private final Python python;
    private final Jedis redis;
    private final AsyncResult group;
    private final List<String> ids;
    private final String[] keys;
    private final List<String> stored;

    private Results(Celery celery, Python python, Jedis redis) throws IOException {
        this.celery = celery;
        this.python = python;
        this.redis = redis;
        group = runOnWorker();
        ids = group.parts().stream().map(AsyncResult::id).toList();
        keys = ids.stream().map(id -> "celery-task-meta-" + id).toArray(String[]::new);
        stored = redis.mget(keys);
    }

    static void report() throws Exception {
        String url = Broker.REDIS.url;
        try (Celery celery = Celery.builder().broker(url).backend(url).build();
                Python python = new Python(url, url);
                Jedis redis = new Jedis(URI.create(url))) {
            Results results = new Results(celery, python, redis);
            Table.begin("10,000 results awaited");
            results.race("Stored already", Callable::call);
            results.race("Stored during the wait", results::whileStoring);
            results.group.forget();
        }
    }

    private interface Setting {
        Cost run(Callable<Cost> await) throws Exception;
    }

    private void race(String what, Setting setting) throws Exception {
        List<Cost> costs = Rounds.race(
                () -> setting.run(
                        () -> timed(() -> celery.groupResult(group.id()).get(PATIENCE))),
                () -> setting.run(() -> timed(this::eachById)),
                () -> setting.run(() -> python.round("join", ids)));
        Table.times(
                what + ", as a group",
                costs.get(0).time(),
                Python.NAME,
                costs.get(2).time());
        Table.times(
                what + ", a future each",
                costs.get(1).time(),
                Python.NAME,
                costs.get(2).time());
    }

    private static Cost timed(Callable<Object> await) throws Exception {
        return Rounds.whole(1, () -> Rounds.check("results", VALUES, await.call()));
    }

    private Object eachById() {
        List<CompletableFuture<Object>> futures =
                ids.stream().map(id -> celery.result(id).getAsync(PATIENCE)).toList();
        return futures.stream().map(CompletableFuture::join).toList();
    }

    /** Once the client listens for the last result, stores and announces each one, with a worker's two commands. */
    private Cost whileStoring(Callable<Cost> await) throws Exception {
        redis.del(keys);
        awaitListeners(0);
        Future<Cost> waiting = inBackground(await);
        awaitListeners(1);
        try (Pipeline pipeline = redis.pipelined()) {
            for (int i = 0; i < COUNT; i++) {
                pipeline.set(keys[i], stored.get(i), SetParams.setParams().ex(3600));
                pipeline.publish(keys[i], stored.get(i));
            }
        }
        return waiting.get();
    }

    private void awaitListeners(long count) throws InterruptedException {
        String last = keys[COUNT - 1];
        while (redis.pubsubNumSub(last).get(last) != count) {
            Thread.sleep(1);
        }
    }

    private static Future<Cost> inBackground(Callable<Cost> work) {
        FutureTask<Cost> task = new FutureTask<>(work);
        new Thread(task).start();
        return task;
    }

    private AsyncResult runOnWorker() throws IOException {
        String url = Broker.REDIS.url;
        String queue = "bench-" + UUID.randomUUID();
        Process worker = new ProcessBuilder(
                        System.getenv("LAB"), "celery", "5.7", "--broker", url, "--backend", url, "--queues", queue)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            Rounds.check(
                    "the worker's first line",
                    "ready",
                    worker.inputReader(UTF_8).readLine());
            List<Task> tasks = IntStream.range(0, COUNT)
                    .mapToObj(n -> Task.named("tasks.add").args(n, 0))
                    .toList();
            AsyncResult sent = celery.send(Canvas.group(tasks).queue(queue));
            sent.get(PATIENCE);
            return sent;
        } finally {
            worker.destroy();
            worker.onExit().join();
        }
    }
}
