package io.github.crossqueue;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One {@link CeleryTask} method: how its arguments make a task, and what a call waits for. */
final class TaskMethod implements InvocationHandler {
    private final Task bare;
    private final List<BiFunction<Task, @Nullable Object, Task>> parameters = new ArrayList<>();
    private final Function<Task, ?> call;

    TaskMethod(Celery celery, Method method, Duration resultTimeout) {
        CeleryTask mark = method.getAnnotation(CeleryTask.class);
        if (mark == null) {
            throw unfit(method, "names no task; mark it @CeleryTask, or give it a default body");
        }
        if (mark.timeoutSeconds() < 0) {
            throw unfit(method, "has a negative timeoutSeconds");
        }
        Task named = Task.named(mark.value());
        bare = mark.queue().isEmpty() ? named : named.queue(mark.queue());
        Set<String> keywords = new HashSet<>();
        for (Parameter parameter : method.getParameters()) {
            String keyword = keyword(method, parameter, mark.keywords());
            if (keyword != null && !keywords.add(keyword)) {
                throw unfit(method, "has two keyword arguments named " + keyword);
            }
            parameters.add(keyword == null ? unnamed(parameter) : (task, value) -> task.kwarg(keyword, value));
        }
        Duration timeout = mark.timeoutSeconds() == 0 ? resultTimeout : Duration.ofSeconds(mark.timeoutSeconds());
        call = call(celery, method, timeout);
    }

    private static @Nullable String keyword(Method method, Parameter parameter, boolean byOwnName) {
        Kwarg kwarg = parameter.getAnnotation(Kwarg.class);
        if (kwarg != null) {
            return kwarg.value();
        }
        if (!byOwnName || parameter.isAnnotationPresent(Kwargs.class)) {
            return null;
        }
        if (!parameter.isNamePresent()) {
            throw unfit(method, "has lost its parameters' names; compile with -parameters, or mark each one @Kwarg");
        }
        return parameter.getName();
    }

    private static BiFunction<Task, @Nullable Object, Task> unnamed(Parameter parameter) {
        if (parameter.isAnnotationPresent(Kwargs.class)) {
            return (task, values) -> values == null ? task : task.kwargs(values);
        }
        if (!parameter.isVarArgs()) {
            return Task::arg;
        }
        return (task, array) -> array == null
                ? task.arg(null)
                : task.args(IntStream.range(0, Array.getLength(array))
                        .mapToObj(index -> Array.get(array, index))
                        .toArray());
    }

    private static Function<Task, ?> call(Celery celery, Method method, Duration timeout) {
        Class<?> returned = method.getReturnType();
        Type generic = method.getGenericReturnType();
        if (returned == Task.class || returned == Work.class) {
            return task -> task;
        }
        if (returned == void.class || returned == AsyncResult.class) {
            return celery::send;
        }
        if (returned != Object.class && returned.isAssignableFrom(CompletableFuture.class)) {
            Type value =
                    generic instanceof ParameterizedType future ? future.getActualTypeArguments()[0] : Object.class;
            Type wanted = value instanceof WildcardType wildcard ? wildcard.getUpperBounds()[0] : value;
            return futureCall(celery, wanted, timeout);
        }
        if (Future.class.isAssignableFrom(returned)) {
            throw unfit(method, "returns a kind of future that cannot be made; return a CompletableFuture");
        }
        return task -> celery.send(task).getAs(generic, timeout);
    }

    private static Function<Task, CompletableFuture<?>> futureCall(Celery celery, Type wanted, Duration timeout) {
        if (wanted == AsyncResult.class) {
            return celery::sendAsync;
        }
        return task -> resultOf(celery.sendAsync(task), wanted, timeout);
    }

    /** Unlike a plain composition, cancelling it ends the wait. */
    private static CompletableFuture<?> resultOf(CompletableFuture<AsyncResult> sent, Type type, Duration timeout) {
        CompletableFuture<@Nullable Object> result = sent.newIncompleteFuture();
        Futures.ignore(sent.whenComplete((stored, notStored) -> {
            if (notStored != null) {
                result.completeExceptionally(notStored);
                return;
            }
            CompletableFuture<@Nullable Object> wait = stored.getAsync(type, timeout);
            Futures.ignore(wait.handle((value, failure) ->
                    failure == null ? result.complete(value) : result.completeExceptionally(failure)));
            Futures.ignore(result.whenComplete((value, failure) -> wait.cancel(false)));
        }));
        return result;
    }

    static ConfigurationException unfit(Method method, String why) {
        String name = method.getDeclaringClass().getName() + "." + method.getName();
        return new ConfigurationException(name + " " + why, Outcome.NOT_STORED, null, null);
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] arguments) {
        Task task = bare;
        for (int i = 0; i < parameters.size(); i++) {
            task = parameters.get(i).apply(task, arguments[i]);
        }
        return call.apply(task);
    }
}
