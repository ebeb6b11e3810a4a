package io.github.crossqueue;

import java.time.Duration;
import java.util.List;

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
                    : step(reply.fields(), reply.body());
        }
        return new Plan(id, List.of(steps));
    }

    private static Step step(Received step, byte[] body) {
        return switch (step.text("step")) {
            case "schedule" -> new Step.Schedule(step.text("key"), step.number("due"), body);
            case "broadcast" -> new Step.Broadcast(step.text("channel"), body);
            case "store" ->
                new Step.Store(
                        step.text("key"),
                        step.get("timeToLive") instanceof Long seconds ? Duration.ofSeconds(seconds) : null,
                        body);
            case "enqueue" ->
                new Step.Enqueue(
                        step.text("entity"), step.text("messageId"), step.optionalInstant("scheduledAt"), body);
            case "publish" ->
                new Step.Publish(
                        step.text("exchange"),
                        step.text("routingKey"),
                        step.flag("mandatory"),
                        step.map("properties"),
                        step.map("headers"),
                        body);
            case "declareExchange" ->
                new Step.DeclareExchange(
                        step.text("name"),
                        step.text("type"),
                        step.flag("durable"),
                        step.flag("autoDelete"),
                        step.flag("create"),
                        step.map("arguments"));
            case "declareQueue" ->
                new Step.DeclareQueue(
                        step.text("name"), step.flag("durable"), step.flag("create"), step.map("arguments"));
            case "bind" ->
                new Step.Bind(
                        step.text("queue"), step.text("exchange"), step.text("routingKey"), step.map("arguments"));
            default -> throw new InternalException("unknown step " + step.text("step"), Outcome.NOT_STORED, null, null);
        };
    }
}
