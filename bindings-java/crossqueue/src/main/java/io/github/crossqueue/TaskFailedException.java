package io.github.crossqueue;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The task raised an exception on the worker, or was revoked. */
public final class TaskFailedException extends CrossqueueException {
    private static final long serialVersionUID = 1L;

    private final String state;
    private final String exceptionType;
    private final @Nullable String exceptionModule;
    private final List<@Nullable Object> arguments;
    private final @Nullable String traceback;

    TaskFailedException(String message, @Nullable String id, Received failure) {
        super("task_failed", message, Outcome.NOT_STORED, id, null);
        state = failure.text("state");
        exceptionType = failure.text("type");
        exceptionModule = failure.optionalText("module");
        arguments = failure.list("arguments");
        traceback = failure.optionalText("traceback");
    }

    /** {@code FAILURE} or {@code REVOKED}. */
    public String state() {
        return state;
    }

    /** The Python exception's class, such as {@code ValueError}. */
    public String exceptionType() {
        return exceptionType;
    }

    /** The Python module that defines the class, such as {@code builtins}. */
    public Optional<String> exceptionModule() {
        return Optional.ofNullable(exceptionModule);
    }

    /** The Python exception's arguments. The first is usually its message. */
    public List<@Nullable Object> arguments() {
        return Collections.unmodifiableList(arguments);
    }

    /** The worker's traceback. */
    public Optional<String> traceback() {
        return Optional.ofNullable(traceback);
    }
}
