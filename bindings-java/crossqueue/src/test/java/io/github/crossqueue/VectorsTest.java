package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The cases that every language runs, with the same bytes and the same errors. */
class VectorsTest {
    @TestFactory
    Stream<DynamicTest> encoding() throws IOException {
        return cases("encode.jsonl", vector -> {
            Received description = Received.of(vector.get("description"));
            Transport transport = Stream.of(Transport.values())
                    .filter(known -> known.option.equals(vector.map("settings").get("transport")))
                    .findFirst()
                    .orElseThrow();
            Plan plan = vector.text("framework").equals("celery")
                    ? configure(Celery.builder(), vector).encoder(transport).encode(work(description))
                    : configure(Laravel.builder(), vector).encoder(transport).encode(job(description));
            return Map.of(
                    "id",
                    plan.id(),
                    "steps",
                    plan.steps().stream().map(VectorsTest::describe).toList());
        });
    }

    @TestFactory
    Stream<DynamicTest> validating() throws IOException {
        return cases("validate.jsonl", vector -> {
            Envelope.Reader reader = Envelope.reader();
            for (var option : vector.map("options").entrySet()) {
                reader = reader.option(option.getKey(), option.getValue());
            }
            Envelope envelope = reader.validate(
                    vector.get("body") instanceof byte[] bytes
                            ? bytes
                            : vector.text("body").getBytes(UTF_8));
            return ValueRow.ordered(
                    "kind",
                    envelope.kind().name().toLowerCase(Locale.ROOT).replace('_', '-'),
                    "id",
                    envelope.id().orElse(null),
                    "name",
                    envelope.name().isEmpty() ? null : envelope.name(),
                    "data",
                    envelope.data());
        });
    }

    private static Stream<DynamicTest> cases(String file, Function<Received, Object> run) throws IOException {
        List<Object> lines = Lab.JSON
                .readerFor(Object.class)
                .readValues(Lab.ROOT.resolve("tests/vectors").resolve(file).toFile())
                .readAll();
        return lines.stream()
                .map(line -> Received.of(fromNotation(line)))
                .map(vector -> DynamicTest.dynamicTest(vector.text("name"), () -> {
                    Object outcome;
                    try {
                        outcome = run.apply(vector);
                    } catch (CrossqueueException e) {
                        outcome = Map.of(
                                "error",
                                ValueRow.ordered(
                                        "kind", e.kind(), "path", e.path().orElse(null), "text", e.getMessage()));
                    }
                    assertThat(comparable(outcome)).isEqualTo(comparable(vector.get("expected")));
                }));
    }

    private static <B extends ClientBuilder<B>> B configure(B builder, Received vector) {
        vector.map("settings").forEach(builder::option);
        return builder;
    }

    private static List<Work> works(Received description, String key) {
        return description.list(key).stream()
                .map(part -> work(Received.of(part)))
                .toList();
    }

    private static Work work(Received description) {
        Work work = description.get("task") != null
                ? task(description)
                : description.get("chain") != null
                        ? Canvas.chain(works(description, "chain"))
                        : description.get("group") != null
                                ? Canvas.group(works(description, "group"))
                                : Canvas.chord(works(description, "chord"), work(Received.of(description.get("body"))));
        for (Work next : works(description, "link")) {
            work = work.link(next);
        }
        for (Work handler : works(description, "linkError")) {
            work = work.linkError(handler);
        }
        return work;
    }

    private static Task task(Received description) {
        Task task = Task.named(description.text("task"))
                .args(description.list("args").toArray())
                .kwargs(description.map("kwargs"));
        Received options = Received.of(description.get("options"));
        for (String name : options.entries().keySet()) {
            task = switch (name) {
                case "id" -> task.id(options.text(name));
                case "queue" -> task.queue(options.text(name));
                case "exchange" -> task.exchange(options.text(name));
                case "routingKey" -> task.routingKey(options.text(name));
                case "eta" -> task.eta(options.optionalInstant(name));
                case "countdown" -> task.countdown(duration(options.get(name)));
                case "expires" -> task.expires(options.optionalInstant(name));
                case "expiresIn" -> task.expires(duration(options.get(name)));
                case "priority" -> task.priority((int) options.number(name));
                case "timeLimit" -> task.timeLimit(duration(options.get(name)));
                case "softTimeLimit" -> task.softTimeLimit(duration(options.get(name)));
                case "ignoreResult" -> task.ignoreResult(options.flag(name));
                case "shadow" -> task.shadow(options.text(name));
                case "parentId" -> task.parentId(options.text(name));
                case "rootId" -> task.rootId(options.text(name));
                case "retriesSoFar" -> task.retriesSoFar((int) options.number(name));
                case "headers" ->
                    withEach(
                            task,
                            options.map(name),
                            (before, entry) -> before.header(entry.getKey(), entry.getValue()));
                case "properties" ->
                    withEach(
                            task,
                            options.map(name),
                            (before, entry) -> before.messageProperty(entry.getKey(), entry.getValue()));
                case "compression" -> task.compressed();
                case "immutable" -> task.immutable();
                default -> throw new AssertionError("no method for the option " + name);
            };
        }
        return task;
    }

    private static Task withEach(
            Task task, Map<String, Object> entries, BiFunction<Task, Map.Entry<String, Object>, Task> add) {
        return entries.entrySet().stream().reduce(task, add, (first, second) -> second);
    }

    private static Job job(Received description) {
        Job job = description.get("class") != null
                ? Job.of(description.text("class")).properties(description.map("properties"))
                : description.get("handler") != null
                        ? Job.handler(description.text("handler")).data(description.get("data"))
                        : Job.alias(description.text("alias")).data(description.get("data"));
        Received options = Received.of(description.get("options"));
        for (String name : options.entries().keySet()) {
            job = switch (name) {
                case "queue" -> job.queue(options.text(name));
                case "delay" -> job.delay(duration(options.get(name)));
                case "tries" -> job.tries((int) options.number(name));
                case "backoff" ->
                    job.backoff(options.list(name).stream()
                            .map(VectorsTest::duration)
                            .toArray(Duration[]::new));
                case "timeout" -> job.timeout(duration(options.get(name)));
                case "maxExceptions" -> job.maxExceptions((int) options.number(name));
                case "failOnTimeout" -> job.failOnTimeout(options.flag(name));
                case "retryUntil" -> job.retryUntil(options.optionalInstant(name));
                default -> throw new AssertionError("no method for the option " + name);
            };
        }
        return job;
    }

    private static Duration duration(Object seconds) {
        return Duration.ofMillis(Math.round(((Number) seconds).doubleValue() * 1000));
    }

    private static Map<String, Object> describe(Step step) {
        String type = step.getClass().getSimpleName();
        Map<String, Object> described =
                new HashMap<>(Map.of("step", Character.toLowerCase(type.charAt(0)) + type.substring(1), "body", ""));
        RecordShape.of(step.getClass())
                .toMap(step)
                .forEach((name, value) -> described.put(name.equals("notifyKey") ? "notify" : name, value));
        if (step instanceof Step.Carrying message) {
            String text = new String(message.body(), UTF_8);
            described.put("body", Arrays.equals(text.getBytes(UTF_8), message.body()) ? text : message.body());
        }
        return described;
    }

    private static Object fromNotation(Object value) {
        if (value instanceof Map<?, ?> map
                && map.size() == 1
                && map.values().iterator().next() instanceof String text) {
            return switch (map.keySet().iterator().next().toString()) {
                case "$integer" -> new BigInteger(text);
                case "$float" -> Double.valueOf(text);
                case "$decimal" -> new BigDecimal(text);
                case "$instant" -> OffsetDateTime.parse(text);
                case "$uuid" -> UUID.fromString(text);
                case "$bytes" -> Base64.getDecoder().decode(text);
                default -> map;
            };
        }
        return value instanceof Integer number
                ? (Object) number.longValue()
                : withChildren(value, VectorsTest::fromNotation);
    }

    private static Object comparable(Object value) {
        if (value instanceof byte[] bytes) {
            return ByteBuffer.wrap(bytes);
        } else if (value instanceof Instant instant) {
            return instant.atOffset(ZoneOffset.UTC);
        } else if (value instanceof Duration duration) {
            return duration.toSeconds();
        }
        return value instanceof ListEnd end
                ? end.name().toLowerCase(Locale.ROOT)
                : withChildren(value, VectorsTest::comparable);
    }

    private static Object withChildren(Object value, UnaryOperator<Object> change) {
        if (value instanceof Map<?, ?> map) {
            Map<Object, Object> changed = new LinkedHashMap<>();
            map.forEach((key, child) -> changed.put(key, change.apply(child)));
            return changed;
        }
        return value instanceof List<?> list ? list.stream().map(change).toList() : value;
    }
}
