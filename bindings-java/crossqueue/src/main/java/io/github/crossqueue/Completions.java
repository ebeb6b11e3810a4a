package io.github.crossqueue;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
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
            new ThreadPoolExecutor(0, 1, IDLE_SECONDS, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                Thread thread = new Thread(null, task, "crossqueue-poller", 0, false);
                thread.setDaemon(true);
                thread.setContextClassLoader(null);
                return thread;
            });

    /** Runs users' continuations. It adds a thread when one of them waits for another future. */
    static final Executor CALLBACKS = new ForkJoinPool(
            Math.max(2, Runtime.getRuntime().availableProcessors()),
            pool -> {
                ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
                thread.setName("crossqueue-callback");
                thread.setContextClassLoader(Completions.class.getClassLoader());
                return thread;
            },
            null,
            true);

    private Completions() {}

    static long newToken() {
        return TOKENS.incrementAndGet();
    }

    /** Must come before the native call, which may complete at once. */
    static void expect(long token, Pending pending) {
        NativeLibrary.ensureLoaded();
        PENDING.put(token, pending);
        if (!POLLING.get() && POLLING.compareAndSet(false, true)) {
            POLLER.execute(Completions::pollUntilIdle);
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
                Reply.forEachIn(batch, Completions::deliver);
            } while (batch.length > 0 || !PENDING.isEmpty());
        } finally {
            POLLING.set(false);
            // An operation may have begun since the last look, or the JVM may have run out of memory for a batch.
            if (!PENDING.isEmpty() && POLLING.compareAndSet(false, true)) {
                POLLER.execute(Completions::pollUntilIdle);
            }
        }
    }

    private static void deliver(long token, Reply reply) {
        Pending pending = PENDING.remove(token);
        if (pending != null) {
            pending.complete(reply);
        } else if (token == CoreLog.TOKEN) {
            CALLBACKS.execute(CoreLog::forward);
        }
    }
}
