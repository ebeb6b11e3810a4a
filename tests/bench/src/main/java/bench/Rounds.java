package bench;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** Runs rivals in turn, so that a slow moment of the machine befalls them alike. */
final class Rounds {
    private static final int TO_WARM_UP = 2;
    private static final int COUNTED = 9;
    private static final Duration ROUND = Duration.ofMillis(50);
    private static final OperatingSystemMXBean SYSTEM =
            ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);

    private Rounds() {}

    /** Nanoseconds for each operation: of the clock, of all this process's threads, and two percentiles of a step. */
    record Cost(double time, double processor, double median, double p99) {
        /** When only the time is known. */
        Cost(double time) {
            this(time, Double.NaN, Double.NaN, Double.NaN);
        }
    }

    interface Work {
        void run() throws Exception;
    }

    /** The medians of each rival's rounds. */
    @SafeVarargs
    static List<Cost> race(Callable<Cost>... rivals) throws Exception {
        Cost[][] costs = new Cost[rivals.length][COUNTED];
        for (int round = -TO_WARM_UP; round < COUNTED; round++) {
            for (int rival = 0; rival < rivals.length; rival++) {
                costs[rival][Math.max(round, 0)] = rivals[rival].call();
            }
        }
        List<Cost> medians = new ArrayList<>();
        for (Cost[] rounds : costs) {
            medians.add(new Cost(
                    median(rounds, Cost::time),
                    median(rounds, Cost::processor),
                    median(rounds, Cost::median),
                    median(rounds, Cost::p99)));
        }
        return medians;
    }

    /** Races calls that need no broker. What each gave last in a round must {@code read} as {@code expected}. */
    static <T> List<Cost> raceCalls(Callable<T> ours, Callable<T> peer, Function<T, ?> read, Object expected)
            throws Exception {
        untilCompiled(() -> {
            repeat(ours, ROUND.multipliedBy(5), read, expected);
            repeat(peer, ROUND.multipliedBy(5), read, expected);
        });
        return race(() -> repeat(ours, ROUND, read, expected), () -> repeat(peer, ROUND, read, expected));
    }

    /** Repeats {@code work} until the JVM's other threads, which are mostly its compilers, have gone quiet. */
    private static void untilCompiled(Work work) throws Exception {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        for (int attempt = 0; attempt < 30; attempt++) {
            long before = threads.getCurrentThreadCpuTime();
            double all = whole(1, work).processor();
            if (all < 1.1 * (threads.getCurrentThreadCpuTime() - before)) {
                return;
            }
        }
    }

    private static <T> Cost repeat(Callable<T> call, Duration time, Function<T, ?> read, Object expected)
            throws Exception {
        long start = System.nanoTime();
        long calls = 0;
        long elapsed;
        T last;
        do {
            last = call.call();
            calls++;
            elapsed = System.nanoTime() - start;
        } while (elapsed < time.toNanos());
        check("what the call gave", expected, read.apply(last));
        return new Cost((double) elapsed / calls);
    }

    /** Times one step that makes {@code operations} operations. */
    static Cost whole(int operations, Work work) throws Exception {
        Cost all = each(1, work);
        return new Cost(all.time / operations, all.processor / operations, Double.NaN, Double.NaN);
    }

    /** Times {@code count} steps, one by one. */
    static Cost each(int count, Work step) throws Exception {
        long[] times = new long[count];
        long processor = SYSTEM.getProcessCpuTime();
        long start = System.nanoTime();
        long now = start;
        for (int i = 0; i < count; i++) {
            step.run();
            times[i] = System.nanoTime() - now;
            now += times[i];
        }
        double used = (double) (SYSTEM.getProcessCpuTime() - processor);
        Arrays.sort(times);
        return new Cost((double) (now - start) / count, used / count, (double) times[count / 2], (double)
                times[count * 99 / 100]);
    }

    /** A round counts only if its work was really done. */
    static void check(String what, Object expected, Object found) {
        if (!Objects.deepEquals(expected, found)) {
            throw new IllegalStateException(what + ": expected " + expected + ", but found " + found);
        }
    }

    private static double median(Cost[] rounds, ToDoubleFunction<Cost> figure) {
        return Arrays.stream(rounds).mapToDouble(figure).sorted().toArray()[COUNTED / 2];
    }
}
