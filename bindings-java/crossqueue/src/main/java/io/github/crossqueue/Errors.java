package io.github.crossqueue;

/** Makes exceptions of the core's errors. */
final class Errors {
    private Errors() {}

    static CrossqueueException of(Received error) {
        return ofKind(error).at(error.optionalText("path"));
    }

    private static CrossqueueException ofKind(Received error) {
        String text = error.text("text");
        String id = error.optionalText("id");
        Outcome outcome = error.flag("unknown") ? Outcome.UNKNOWN : Outcome.NOT_STORED;
        return switch (error.text("kind")) {
            case "invalid_input" -> new InvalidInputException(text, outcome, id, null);
            case "invalid_message" -> new InvalidMessageException(text, id, error.optionalText("consequence"));
            case "configuration" -> new ConfigurationException(text, outcome, id, null);
            case "authentication" -> new AuthenticationException(text, outcome, id, null);
            case "connection" -> new ConnectionException(text, outcome, id, null);
            case "unroutable" -> new UnroutableException(text, outcome, id, null);
            case "rejected" -> new RejectedException(text, outcome, id, null);
            case "timeout" -> new DeadlineExceededException(text, outcome, id, null);
            case "task_failed" -> new TaskFailedException(text, id, Received.of(error.get("failure")));
            case "closed" -> new ClosedException(text, outcome, id, null);
            default -> new InternalException(text, outcome, id, null);
        };
    }
}
