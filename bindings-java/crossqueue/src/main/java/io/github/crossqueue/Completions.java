package io.github.crossqueue;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Brings the results of operations back from the core. No native thread ever enters the JVM: one daemon thread takes
 * the results in batches, and runs no code of the user's.
 */
final class Completions {
    /** How long the poller stays in native code when nothing is pending. An exiting JVM waits for it to come out. */
    private static final int LINGER_MILLIS = 20;

    private static final int LONGEST_POLL_MILLIS = 10_000;
    private static final int IDLE_SECONDS = 30;

    private static final AtomicLong TOKENS = new AtomicLong();
    private static final Map<Long, Pending> PENDING = new ConcurrentHashMap<>();
    private static final AtomicBoolean POLLING = new AtomicBoolean();

    /** Its thread ends when idle, so that an application's class loader can be unloaded. */
    private static final Executor POLLER =
            new ThreadPoolExecutor(0, 1, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), Poller::new);

    private static final class Poller extends Thread {
        /** Those of the batch that it is delivering. */
        List<Runnable> callbacks = new ArrayList<>();

        Poller(Runnable task) {
            super(null, task, "crossqueue-poller", 0, false);
            setDaemon(true);
            setContextClassLoader(null);
        }

        void deliverAll(byte[] batch) {
            try {
                Reply.forEachIn(batch, Completions::deliver);
            } finally {
                if (!callbacks.isEmpty()) {
                    Callbacks.POOL.execute(new Callbacks(callbacks));
                    callbacks = new ArrayList<>();
                }
            }
        }
    }

    private Completions() {}

    /** Gives the token to report {@code pending} under. It must come before the native call, which may complete at once. */
    static long expect(Pending pending) {
        NativeLibrary.ensureLoaded();
        long token = TOKENS.incrementAndGet();
        PENDING.put(token, pending);
        ensurePolling();
        return token;
    }

    private static void ensurePolling() {
        if (!POLLING.get() && POLLING.compareAndSet(false, true)) {
            POLLER.execute(Completions::pollUntilIdle);
        }
    }

    /** Runs {@code action} on a thread that may run users' code. */
    static void callBack(Runnable action) {
        if (Thread.currentThread() instanceof Poller poller) {
            poller.callbacks.add(action);
        } else {
            Callbacks.POOL.execute(action);
        }
    }

    static void forget(long token) {
        PENDING.remove(token);
    }

    private static void pollUntilIdle() {
        try {
            byte[] batch;
            do {
                batch = Native.allocated(Native.poll(PENDING.isEmpty() ? LINGER_MILLIS : LONGEST_POLL_MILLIS));
                ((Poller) Thread.currentThread()).deliverAll(batch);
            } while (batch.length > 0 || !PENDING.isEmpty());
        } finally {
            POLLING.set(false);
            // An operation may have begun since the last look, or the JVM may have run out of memory for a batch.
            if (!PENDING.isEmpty()) {
                ensurePolling();
            }
        }
    }

    private static void deliver(long token, Reply reply) {
        Pending pending = PENDING.remove(token);
        if (pending != null) {
            pending.complete(reply);
        } else if (token == CoreLog.TOKEN) {
            Callbacks.POOL.execute(CoreLog::forward);
        }
    }
}
