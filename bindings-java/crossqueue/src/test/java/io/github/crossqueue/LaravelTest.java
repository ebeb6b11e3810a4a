package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LaravelTest {
    private static final String APP_KEY = "base64:" + Base64.getEncoder().encodeToString(new byte[32]);
    private static final String CARBON = "Illuminate\\Support\\Carbon";
    private static final ObjectJob RECORD = Job.of("App\\Jobs\\RecordJob");
    private static final HandlerJob HANDLER = Job.handler("App\\Jobs\\RecordHandler@handle");

    private static final Set<String> NOT_IN_JSON = Set.of("nan", "infinity");
    private static final Set<String> CHANGED_BY_LUA = Set.of("long", "longDouble", "float");

    @TempDir
    Path state;

    private final String prefix = Lab.unique("app") + ":";
    private final Laravel laravel = Laravel.builder()
            .broker(Lab.url("redis"))
            .prefix(prefix)
            .appKey(APP_KEY)
            .build();

    @AfterEach
    void close() {
        laravel.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"8", "10", "13"})
    void everyValueArrivesInAnOrdinaryJobAlsoAfterARetry(String version) throws Exception {
        List<ValueRow> rows = rowsExcept(Set.of());
        Map<String, ObjectJob> jobs = Map.of(
                "plain", RECORD, "models", Job.of("App\\Jobs\\RecordModelsJob"), "encrypted", RECORD.encrypted());
        List<String> visibilities = List.of("public", "protected", "private", "readonly");
        jobs.forEach((tag, job) -> {
            Map<Object, Object> properties = ValueRow.ordered("tag", tag, "failTimes", 1);
            visibilities.forEach(name -> properties.put(name, values(rows)));
            laravel.dispatch(job.properties(properties).tries(2));
        });

        work(version);

        for (String tag : jobs.keySet()) {
            for (JsonNode data : bothAttempts(tag)) {
                visibilities.forEach(name ->
                        assertRows(rows, data.get(name), row -> row.php().replace("instant:", CARBON + ":")));
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"8", "10", "13"})
    void everyValueArrivesAtAHandlerAlsoAfterARetry(String version) throws Exception {
        List<ValueRow> rows = rowsExcept(NOT_IN_JSON).stream()
                .filter(row -> !CHANGED_BY_LUA.contains(row.name()))
                .toList();
        laravel.dispatchAsync(HANDLER.data(Map.of("tag", "handler", "failTimes", 1, "values", values(rows)))
                        .tries(2))
                .join();

        work(version);

        List<JsonNode> attempts = bothAttempts("handler");
        assertRows(rows, attempts.get(0).get("values"), LaravelTest::inJson);
        // Laravel's Lua script may reorder keys, and writes a whole float as an integer.
        Map<String, String> afterLua = Map.of("wholeDouble", "int:1", "negativeZero", "int:0");
        for (ValueRow row : rows) {
            assertThat(terms(print(attempts.get(1).get("values").get("items").get(row.name()))))
                    .as(row.name())
                    .containsExactlyInAnyOrder(terms(afterLua.getOrDefault(row.name(), inJson(row))));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"8", "10", "13"})
    void everyValueArrivesInAnAliasJobAlsoAfterARetry(String version) throws Exception {
        List<ValueRow> rows = rowsExcept(NOT_IN_JSON);
        laravel.dispatch(Job.alias("record")
                .data(Map.of("tag", "alias", "failTimes", 1, "values", values(rows)))
                .tries(2));

        artisan(version, "--crossqueue", "queue:work", "--stop-when-empty", "--sleep=0");

        bothAttempts("alias").forEach(data -> assertRows(rows, data.get("values"), LaravelTest::inJson));
    }

    @Test
    void whatAFormCannotCarryIsRefusedWithItsPath() {
        for (ValueRow row : ValueRow.all()) {
            Map<Job, String> refusals = new HashMap<>();
            if (row.php() == null) {
                refusals.put(RECORD.property("public", row.java()), "properties.public");
            }
            if (row.php() == null || NOT_IN_JSON.contains(row.name())) {
                refusals.put(Job.alias("a").data(List.of(row.java())), "data[0]");
            }
            if (row.php() == null || NOT_IN_JSON.contains(row.name()) || CHANGED_BY_LUA.contains(row.name())) {
                refusals.put(HANDLER.data(List.of(row.java())), "data[0]");
            }
            refusals.forEach((job, path) -> assertThatThrownBy(() -> laravel.dispatch(job), row.name())
                    .isInstanceOfSatisfying(
                            InvalidInputException.class,
                            error -> assertThat(error.path()).hasValue(path)));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"8", "10", "13"})
    void aFailingJobReachesFailedJobsAndQueueRetryRunsItAgain(String version) throws Exception {
        List<String> uuids = List.of(
                laravel.dispatch(RECORD.property("tag", "object")
                        .property("failTimes", 1)
                        .tries(1)),
                laravel.dispatch(
                        HANDLER.data(Map.of("tag", "handler", "failTimes", 1)).tries(1)));

        work(version);
        String failed = artisan(version, "lab:eval", "return app('db')->table('failed_jobs')->pluck('uuid');");
        artisan(version, "queue:retry", "all");
        work(version);

        assertThat(Lab.JSON.readValue(failed, String[].class)).containsExactlyInAnyOrderElementsOf(uuids);
        for (String tag : List.of("object", "handler")) {
            assertThat(records(tag).stream().map(run -> run.get("event").asText()))
                    .containsExactly("threw", "failed", "ran");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"8", "10", "13"})
    void phpObjectsAndChainsArrive(String version) throws Exception {
        laravel.dispatch(Job.of("App\\Jobs\\RecordModelsJob")
                .encrypted()
                .property("tag", "first")
                .property("public", Php.model("App\\Models\\User", 2))
                .property("protected", Php.collection(List.of(1, "b")))
                .property("private", Php.enumCase("App\\Enums\\Suit", "Hearts"))
                .property("readonly", new byte[] {-1, 0})
                .chain(RECORD.property("tag", "second")));

        work(version);

        JsonNode first = records("first").get(0).at("/data/items");
        assertThat(first.at("/public/items/name/repr").asText()).isEqualTo("second");
        assertThat(print(first.get("protected"))).isEqualTo("Illuminate\\Support\\Collection(0=int:1,1=string:b)");
        assertThat(print(first.get("private"))).startsWith("App\\Enums\\Suit(name=string:Hearts");
        assertThat(first.at("/readonly/hex").asText()).isEqualTo("ff00");
        assertThat(records("second")).hasSize(1);
    }

    @Test
    void whatLaravelWroteDecodesToWhatItWasGiven() throws Exception {
        String payload = artisan("10", "lab:eval", """
                app('queue')->push(new App\\Jobs\\RecordJob(private: ['订单' => 1.5, 'id' => PHP_INT_MAX]));
                return app('redis')->lpop('queues:default');""");

        Envelope envelope =
                Envelope.validate(Lab.JSON.readValue(payload, String.class).getBytes(UTF_8), Transport.REDIS);

        assertThat(envelope.kind()).isEqualTo(Envelope.Kind.LARAVEL);
        assertThat(envelope.name()).isEqualTo("App\\Jobs\\RecordJob");
        assertThat(Received.of(envelope.data()).get("private")).isEqualTo(Map.of("订单", 1.5, "id", Long.MAX_VALUE));
    }

    private static List<ValueRow> rowsExcept(Set<String> names) {
        return ValueRow.all().stream()
                .filter(row -> row.php() != null && !names.contains(row.name()))
                .toList();
    }

    private static Map<String, Object> values(List<ValueRow> rows) {
        Map<String, Object> values = new LinkedHashMap<>();
        rows.forEach(row -> values.put(row.name(), row.java()));
        return values;
    }

    private static String inJson(ValueRow row) {
        return row.php().replace("instant:", "string:");
    }

    private static String[] terms(String printed) {
        return printed.split("[(,)]", -1);
    }

    private static void assertRows(List<ValueRow> rows, JsonNode seen, Function<ValueRow, String> expected) {
        rows.forEach(row -> assertThat(print(seen.get("items").get(row.name())))
                .as(row.name())
                .isEqualTo(expected.apply(row)));
    }

    /** A value that the app recorded, as {@code type:value} or {@code type(key=value,...)}. */
    private static String print(JsonNode value) {
        String type = value.get("type").asText();
        if (!value.has("keys")) {
            return type + ":" + value.get(value.has("iso") ? "iso" : "repr").asText();
        }
        List<String> entries = new ArrayList<>();
        JsonNode items = value.get("items");
        value.get("keys")
                .forEach(key -> entries.add(key.asText() + "="
                        + print(items.isArray() ? items.get(key.asInt()) : items.get(key.asText()))));
        return type + "(" + String.join(",", entries) + ")";
    }

    private List<JsonNode> bothAttempts(String tag) throws IOException {
        List<JsonNode> runs = records(tag);
        assertThat(runs.stream().map(run -> run.get("event").asText())).as(tag).containsExactly("threw", "ran");
        return runs.stream().map(run -> run.at("/data/items")).toList();
    }

    private List<JsonNode> records(String tag) throws IOException {
        List<JsonNode> all = Lab.JSON
                .readerFor(JsonNode.class)
                .<JsonNode>readValues(state.resolve("records.jsonl").toFile())
                .readAll();
        return all.stream().filter(run -> run.get("tag").asText().equals(tag)).toList();
    }

    private void work(String version) throws Exception {
        artisan(version, "queue:work", "--stop-when-empty", "--sleep=0");
    }

    private String artisan(String version, String... arguments) throws Exception {
        Map<String, Object> config = Map.of("app.key", APP_KEY, "crossqueue.routes", Map.of("record", HANDLER.name()));
        Stream<String> options = Stream.of("--prefix", prefix, "--config", Lab.JSON.writeValueAsString(config));
        return Lab.artisan(
                version, state, Stream.concat(options, Stream.of(arguments)).toArray(String[]::new));
    }
}
