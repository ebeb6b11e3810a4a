package io.github.crossqueue.spring;

import io.github.crossqueue.Hold;
import io.github.crossqueue.SendHook;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** The sends of one transaction, which leave together once it has committed. */
final class AfterCommit implements TransactionSynchronization {
    private static final System.Logger LOGGER = System.getLogger(AfterCommit.class.getName());

    private final List<Hold> holds = new ArrayList<>();

    /** How many sends came before each savepoint. One that is older than the first send is not here. */
    private final IdentityHashMap<Object, Integer> savepoints = new IdentityHashMap<>();

    private AfterCommit() {}

    static SendHook hook() {
        return sending -> {
            if (TransactionSynchronizationManager.isSynchronizationActive()
                    && TransactionSynchronizationManager.isActualTransactionActive()) {
                current().holds.add(sending.hold());
            }
        };
    }

    /** Spring suspends and resumes synchronizations with their transaction, so this finds the right one. */
    private static AfterCommit current() {
        for (TransactionSynchronization each : TransactionSynchronizationManager.getSynchronizations()) {
            if (each instanceof AfterCommit own) {
                return own;
            }
        }
        AfterCommit created = new AfterCommit();
        TransactionSynchronizationManager.registerSynchronization(created);
        return created;
    }

    @Override
    public void savepoint(Object savepoint) {
        savepoints.put(savepoint, holds.size());
    }

    @Override
    public void savepointRollback(Object savepoint) {
        discardFrom(Math.min(savepoints.getOrDefault(savepoint, 0), holds.size()));
    }

    /** Spring passes a failure here on to whoever committed. Every send is tried, whatever becomes of the others. */
    @Override
    public void afterCommit() {
        List<Hold> due = List.copyOf(holds);
        holds.clear();
        List<CompletableFuture<Void>> sends = due.stream().map(Hold::release).toList();
        RuntimeException first = null;
        for (CompletableFuture<Void> send : sends) {
            try {
                send.join();
            } catch (CompletionException e) {
                RuntimeException failure = e.getCause() instanceof RuntimeException cause ? cause : e;
                if (first == null) {
                    first = failure;
                } else if (!first.equals(failure)) {
                    first.addSuppressed(failure);
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }

    @Override
    public void afterCompletion(int status) {
        if (status == STATUS_COMMITTED) {
            // Another synchronization may have sent from its own afterCommit, or thrown before ours ran.
            afterCommit();
            return;
        }
        if (status == STATUS_UNKNOWN && !holds.isEmpty()) {
            LOGGER.log(System.Logger.Level.ERROR, holds.size() + " sends were dropped: their commit may have failed");
        }
        discardFrom(0);
    }

    private void discardFrom(int first) {
        List<Hold> undone = holds.subList(first, holds.size());
        List<Hold> copy = List.copyOf(undone);
        undone.clear();
        // A future's continuation runs here, and may send.
        copy.forEach(Hold::discard);
    }
}
