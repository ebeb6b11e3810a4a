package io.github.crossqueue;

import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Takes one send past a client's hooks.
 *
 * @param <R> what the caller gets
 */
abstract non-sealed class HookedSend<R> implements Sending {
    /** Work that is checked and has its id. Exactly one of the two actions follows. */
    record Encoded<R>(R result, Supplier<CompletableFuture<R>> deliver, Runnable free) {
        static <R> Encoded<R> inCore(R result, Handle client, Native.Operation deliver, Handle plan) {
            Supplier<CompletableFuture<R>> start = () -> {
                Pending pending = client.start(deliver, plan);
                pending.pauseIf(pending.accepted().flag());
                return pending.future(stored -> result);
            };
            return new Encoded<>(result, start, plan::release);
        }
    }

    private final String framework;
    private final String name;
    private final Function<R, String> idOf;
    private final Map<String, String> headers = new LinkedHashMap<>();
    private final List<BiConsumer<@Nullable String, @Nullable Throwable>> listeners = new ArrayList<>();
    private @Nullable Hold hold;

    HookedSend(String framework, String name, Function<R, String> idOf) {
        this.framework = framework;
        this.name = name;
        this.idOf = idOf;
    }

    abstract R now();

    abstract CompletableFuture<R> nowAsync();

    abstract Encoded<R> encode(Hold hold);

    final R send(List<SendHook> hooks) {
        return reportingFailure(() -> {
            hooks.forEach(hook -> hook.beforeSend(this));
            if (hold != null) {
                return keep(hold, new CompletableFuture<>(), true);
            }
            R result = now();
            report(idOf.apply(result), null);
            return result;
        });
    }

    /** In a transaction a refusal is thrown, because a failed future that nobody reads would let it commit. */
    final CompletableFuture<R> sendAsync(List<SendHook> hooks) {
        return reportingFailure(() -> {
            hooks.forEach(hook -> hook.beforeSend(this));
            if (hold == null) {
                return forward(nowAsync(), new CompletableFuture<>());
            }
            CompletableFuture<R> outcome = hold.new Guarded<>();
            keep(hold, outcome, false);
            return outcome;
        });
    }

    private <T> T reportingFailure(Supplier<T> send) {
        try {
            return send.get();
        } catch (RuntimeException | Error e) {
            report(null, e);
            throw e;
        }
    }

    private R keep(Hold hold, CompletableFuture<R> outcome, boolean releaserReports) {
        Encoded<R> encoded = encode(hold);
        hold.keep(
                () -> {
                    CompletableFuture<R> sent = forward(Futures.start(encoded.deliver), outcome);
                    return releaserReports ? sent.thenAccept(result -> {}) : CompletableFuture.completedFuture(null);
                },
                () -> {
                    encoded.free.run();
                    finish(outcome, null, new CancellationException("not sent, as the transaction did not commit"));
                });
        return encoded.result;
    }

    /** The caller's future is not a stage of the send's, or cancelling it would keep the listeners from hearing. */
    private CompletableFuture<R> forward(CompletableFuture<R> sent, CompletableFuture<R> outcome) {
        Futures.ignore(sent.whenComplete((result, failure) -> finish(outcome, result, failure)));
        return outcome;
    }

    private void finish(CompletableFuture<R> outcome, @Nullable R result, @Nullable Throwable failure) {
        report(result == null ? null : idOf.apply(result), failure);
        if (failure == null) {
            outcome.complete(result);
        } else {
            outcome.completeExceptionally(failure);
        }
    }

    private void report(@Nullable String id, @Nullable Throwable failure) {
        for (var listener : listeners) {
            try {
                listener.accept(id, failure);
            } catch (RuntimeException e) {
                // A stored message must not look like a failed one.
                CoreLog.LOGGER.log(Level.ERROR, "a send hook's listener failed", e);
            }
        }
    }

    /** The work, with each of the hooks' headers that it does not set itself. */
    final Work withHeaders(Work work) {
        Map<?, ?> own = work.description.group("options").get("headers") instanceof Entries entries
                ? entries.merge(whole -> Map.of())
                : Map.of();
        Work sent = work;
        for (Map.Entry<String, String> header : headers.entrySet()) {
            if (!own.containsKey(header.getKey())) {
                sent = sent.header(header.getKey(), header.getValue());
            }
        }
        return sent;
    }

    @Override
    public final String framework() {
        return framework;
    }

    @Override
    public final String name() {
        return name;
    }

    @Override
    public final void header(String name, String value) {
        headers.putIfAbsent(name, value);
    }

    @Override
    public final void whenDone(BiConsumer<@Nullable String, @Nullable Throwable> listener) {
        listeners.add(listener);
    }

    @Override
    public final Hold hold() {
        if (hold != null) {
            throw new IllegalStateException("two hooks hold the same send; keep one of them");
        }
        hold = new Hold();
        return hold;
    }
}
