package bench;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the benchmarks, each beside its peer, and prints Markdown tables. */
public final class Report {
    private static final int ROUNDS = 5;

    private Report() {}

    public static void main(String[] args) throws Exception {
        List<String> tables = args.length == 0 ? List.of("encoding", "sending") : List.of(args);
        if (tables.contains("encoding")) {
            encoding();
        }
        if (tables.contains("sending")) {
            sending();
        }
    }

    private static void encoding() throws RunnerException {
        print("%n| Java values to a Redis envelope | Crossqueue | Jackson | Ratio |%n|---|--:|--:|--:|%n");
        for (int bytes : new int[] {300, 4 << 10, 256 << 10}) {
            for (Shape shape : Shape.values()) {
                double ours = microseconds("crossqueue", shape, bytes);
                double peer = microseconds("jackson", shape, bytes);
                String size = bytes < 1024 ? bytes + " B" : bytes / 1024 + " KiB";
                String name = shape.name().toLowerCase(Locale.ROOT).replace("_ascii", "-ASCII");
                print("| %s, %s | %.2f us | %.2f us | %.1fx |%n", size, name, ours, peer, peer / ours);
            }
        }
    }

    private static double microseconds(String benchmark, Shape shape, int bytes) throws RunnerException {
        RunResult result = new Runner(new OptionsBuilder()
                        .include("Encoding." + benchmark)
                        .param("shape", shape.name())
                        .param("bytes", String.valueOf(bytes))
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.MICROSECONDS)
                        .forks(1)
                        .warmupIterations(5)
                        .warmupTime(TimeValue.milliseconds(600))
                        .measurementIterations(7)
                        .measurementTime(TimeValue.milliseconds(200))
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle();
        return result.getPrimaryResult().getStatistics().getPercentile(50);
    }

    private static void sending() throws IOException {
        print("%n| Sending 300 B, confirmed | Crossqueue | Celery's own client | Ratio |%n|---|--:|--:|--:|%n");
        sending("Redis", System.getenv("LAB_REDIS_URL"), 200_000);
        sending("RabbitMQ", System.getenv("LAB_RABBITMQ4_URL"), 50_000);
    }

    private static void sending(String broker, String url, int pipelinedCount) throws IOException {
        double[][] rates = new double[3][ROUNDS + 1];
        try (Sending sending = new Sending(url)) {
            for (int round = 0; round <= ROUNDS; round++) {
                rates[0][round] = sending.pipelined(pipelinedCount);
                rates[1][round] = sending.blocking(pipelinedCount / 20);
                rates[2][round] = sending.python(2000);
            }
        }
        double peer = medianAfterWarmUp(rates[2]);
        for (int way = 0; way < 2; way++) {
            double ours = medianAfterWarmUp(rates[way]);
            print(
                    "| `%s` to %s | %,.0f/s | %,.0f/s | %.1fx |%n",
                    way == 0 ? "sendAsync" : "send", broker, ours, peer, ours / peer);
        }
    }

    private static double medianAfterWarmUp(double[] rounds) {
        return Arrays.stream(rounds).skip(1).sorted().toArray()[ROUNDS / 2];
    }

    @SuppressWarnings("AnnotateFormatMethod")
    private static void print(String format, Object... values) {
        System.out.printf(Locale.ROOT, format, values);
    }
}
