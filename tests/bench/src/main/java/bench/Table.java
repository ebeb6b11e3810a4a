package bench;

import java.util.Locale;

/** Prints Markdown. Times are given in nanoseconds, and a ratio over 1 is in Crossqueue's favour. */
final class Table {
    private Table() {}

    static void begin(String title) {
        System.out.printf("%n| %s | Crossqueue | Peer | The peer's | Ratio |%n|---|--:|---|--:|--:|%n", title);
    }

    static void times(String work, double ours, String peer, double theirs) {
        row(work, time(ours), peer, time(theirs), ratio(ours, theirs));
    }

    /** As {@link #times}, shown as how many a second. */
    static void rates(String work, double ours, String peer, double theirs) {
        row(work, rate(ours), peer, rate(theirs), ratio(ours, theirs));
    }

    static String size(int bytes) {
        return bytes < 1024 ? bytes + " B" : bytes / 1024 + " KiB";
    }

    private static void row(String... cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }

    private static String time(double nanoseconds) {
        return nanoseconds < 1e6
                ? String.format(Locale.ROOT, "%.2f µs", nanoseconds / 1e3)
                : String.format(Locale.ROOT, "%,.2f ms", nanoseconds / 1e6);
    }

    private static String rate(double nanoseconds) {
        return String.format(Locale.ROOT, "%,.0f/s", 1e9 / nanoseconds);
    }

    private static String ratio(double ours, double theirs) {
        return String.format(Locale.ROOT, "%.2fx", theirs / ours);
    }
}
