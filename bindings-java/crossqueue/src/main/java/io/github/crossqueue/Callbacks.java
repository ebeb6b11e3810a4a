package io.github.crossqueue;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.atomic.AtomicInteger;

/** Actions that run users' continuations. They go to the pool in batches, since waking a thread costs more than most. */
final class Callbacks implements Runnable {
    /** It adds a thread when one of them waits for another future. */
    static final Executor POOL = new ForkJoinPool(
            Math.max(2, Runtime.getRuntime().availableProcessors()),
            pool -> {
                ForkJoinWorkerThread thread = ForkJoinPool.defaultForkJoinWorkerThreadFactory.newThread(pool);
                thread.setName("crossqueue-callback");
                thread.setContextClassLoader(Callbacks.class.getClassLoader());
                return thread;
            },
            null,
            true);

    private final List<Runnable> actions;
    private final AtomicInteger next = new AtomicInteger();

    Callbacks(List<Runnable> actions) {
        this.actions = actions;
    }

    @Override
    public void run() {
        int index = next.getAndIncrement();
        if (index + 1 < actions.size()) {
            // Another thread takes on the rest if one of these blocks.
            POOL.execute(this);
        }
        for (; index < actions.size(); index = next.getAndIncrement()) {
            actions.get(index).run();
        }
    }
}
