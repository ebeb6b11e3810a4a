package bench;

import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs the benchmarks that the arguments name, each beside its peer, and prints Markdown tables. */
public final class Report {
    private static final int ROUNDS = 31;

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
                double[] turns = nanoseconds(shape, bytes);
                String name = shape.name().toLowerCase(Locale.ROOT).replace("_ascii", "-ASCII");
                Table.times(Table.size(bytes) + ", " + name, median(turns, 0), "Jackson", median(turns, 1));
            }
        }
    }

    private static double median(double[] turns, int side) {
        return IntStream.range(0, ROUNDS)
                .mapToDouble(round -> turns[2 * round + side])
                .sorted()
                .toArray()[ROUNDS / 2];
    }

    private static double[] nanoseconds(Shape shape, int bytes) throws RunnerException {
        RunResult result = new Runner(new OptionsBuilder()
                        .include("Encoding.encode")
                        .param("shape", shape.name())
                        .param("bytes", String.valueOf(bytes))
                        .mode(Mode.AverageTime)
                        .timeUnit(TimeUnit.NANOSECONDS)
                        .forks(1)
                        .warmupIterations(20)
                        .warmupTime(TimeValue.milliseconds(300))
                        .measurementIterations(2 * ROUNDS)
                        .measurementTime(TimeValue.milliseconds(50))
                        .shouldFailOnError(true)
                        .verbosity(VerboseMode.SILENT)
                        .build())
                .runSingle();
        return result.getAggregatedResult().getIterationResults().stream()
                .mapToDouble(turn -> turn.getPrimaryResult().getScore())
                .toArray();
    }
}
