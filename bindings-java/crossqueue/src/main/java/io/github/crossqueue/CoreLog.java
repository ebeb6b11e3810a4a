package io.github.crossqueue;

import java.lang.System.Logger.Level;

/** Passes the core's log lines to {@link System.Logger}. The core keeps a bounded number until they are taken. */
final class CoreLog {
    /** What the poller gets when there are lines to take. */
    static final long TOKEN = 0;

    static final System.Logger LOGGER = System.getLogger("io.github.crossqueue");

    private CoreLog() {}

    /** Takes no more lines until these are written, which keeps their order and the bound. */
    static synchronized void forward() {
        Reply reply = Handle.NONE.call(Native::logTake, null);
        long dropped = reply.number();
        for (long left = reply.number(); left > 0; left--) {
            Level level = level(reply.text());
            long age = reply.number();
            // The poller rests while no call is waiting, so a line can be late.
            LOGGER.log(level, reply.text() + (age > 0 ? " (" + age + " s ago)" : ""));
        }
        if (dropped > 0) {
            LOGGER.log(Level.WARNING, dropped + " more lines were dropped");
        }
    }

    private static Level level(String name) {
        return name.equals("WARN") ? Level.WARNING : Level.valueOf(name);
    }
}
