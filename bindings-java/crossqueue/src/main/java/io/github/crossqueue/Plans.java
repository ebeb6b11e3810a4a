package io.github.crossqueue;

import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the core's plans. */
final class Plans {
    private Plans() {}

    static Plan read(Reply reply) {
        String id = reply.text();
        Step[] steps = new Step[(int) reply.number()];
        for (int i = 0; i < steps.length; i++) {
            String key = reply.takes(Tag.TEXT) ? reply.key() : null;
            steps[i] = key != null
                    ? new Step.Push(
                            key, reply.flag() ? ListEnd.LEFT : ListEnd.RIGHT, (String) reply.value(), reply.body())
                    : step(reply);
        }
        return new Plan(id, List.of(steps));
    }

    /** A step is a map and then its body. The entries are read in the core's order, which spares building the map. */
    private static Step step(Reply in) {
        in.enter();
        String kind = text(in);
        return switch (kind) {
            case "schedule" -> new Step.Schedule(text(in), in.entry().number(), in.body());
            case "broadcast" -> new Step.Broadcast(text(in), in.body());
            case "store" ->
                new Step.Store(
                        text(in),
                        in.entry().value() instanceof Long seconds ? Duration.ofSeconds(seconds) : null,
                        in.body());
            case "enqueue" ->
                new Step.Enqueue(
                        text(in),
                        text(in),
                        in.entry().value() instanceof OffsetDateTime time ? time.toInstant() : null,
                        in.body());
            case "publish" -> new Step.Publish(text(in), text(in), flag(in), map(in), map(in), in.body());
            default -> {
                Step declaration = declaration(kind, in);
                in.skip();
                yield declaration;
            }
        };
    }

    private static Step declaration(String kind, Reply in) {
        return switch (kind) {
            case "declareExchange" ->
                new Step.DeclareExchange(text(in), text(in), flag(in), flag(in), flag(in), map(in));
            case "declareQueue" -> new Step.DeclareQueue(text(in), flag(in), flag(in), map(in));
            case "bind" -> new Step.Bind(text(in), text(in), text(in), map(in));
            default -> throw new InternalException("unknown step " + kind, Outcome.NOT_STORED, null, null);
        };
    }

    private static String text(Reply in) {
        return in.entry().text();
    }

    private static boolean flag(Reply in) {
        return in.entry().flag();
    }

    private static Map<String, @Nullable Object> map(Reply in) {
        return Collections.unmodifiableMap(Received.asMap(in.entry().value()));
    }
}
