package bench;

import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the benchmarks that the arguments name, each beside its peer, and prints Markdown tables. */
public final class Report {
    private Report() {}

    public static void main(String[] parts) throws Exception {
        for (String part : parts) {
            switch (part) {
                case "encoding" -> encoding();
                case "sending" -> Sending.pipelined();
                case "blocking" -> Sending.blocking();
                case "large" -> Sending.large();
                case "results" -> Results.report();
                case "java-calls" -> {
                    Table.begin("Other calls from Java");
                    Codecs.report();
                    Sending.group();
                    Messaging.report();
                }
                default -> throw new IllegalArgumentException("no benchmark is named " + part);
            }
        }
    }

    private static void encoding() throws RunnerException {
        Table.begin("Java values to a Redis envelope");
        for (int bytes : new int[] {300, 4 << 10, 256 << 10}) {
            for (Shape shape : Shape.values()) {
                double ours = nanoseconds("crossqueue", shape, bytes);
                double peer = nanoseconds("jackson", shape, bytes);
                String name = shape.name().toLowerCase(Locale.ROOT).replace("_ascii", "-ASCII");
                Table.times(Table.size(bytes) + ", " + name, ours, "Jackson", peer);
            }
        }
    }

    private static double nanoseconds(String benchmark, Shape shape, int bytes) throws RunnerException {
        RunResult result = new Runner(new OptionsBuilder()
                        .include("Encoding." + benchmark)
                        .param("shape", shape.name())
                        .param("bytes", String.valueOf(bytes))
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.NANOSECONDS)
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
}
