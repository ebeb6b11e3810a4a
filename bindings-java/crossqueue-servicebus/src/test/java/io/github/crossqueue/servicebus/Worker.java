package io.github.crossqueue.servicebus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A stock prefork worker on {@code azureservicebus://}, with its results in Redis. */
record Worker(Process process, Path log) implements AutoCloseable {
    static final String BACKEND = System.getenv("LAB_REDIS_URL");
    static final Path EXAMPLES = Path.of(System.getProperty("repository.root"), "examples");

    /** Starts {@code lab celery} in a folder of the examples, without waiting for it. */
    static Worker launch(String folder, String version, String... options) throws IOException {
        List<String> command = new ArrayList<>(List.of(System.getenv("LAB"), "celery", version));
        command.addAll(List.of("--broker", System.getenv("LAB_SERVICEBUS_URL"), "--backend", BACKEND));
        command.addAll(List.of(options));
        Path log = Files.createTempFile("worker", ".log");
        ProcessBuilder worker = new ProcessBuilder(command)
                .directory(EXAMPLES.resolve(folder).toFile())
                .redirectError(log.toFile());
        worker.environment().merge("PYTHONPATH", ":" + EXAMPLES.resolve("dynamic-tasks"), String::concat);
        return new Worker(worker.start(), log);
    }

    void awaitReady() throws IOException {
        String line = process.inputReader(UTF_8).readLine();
        assertThat(line).as(Files.readString(log)).isEqualTo("ready");
    }

    @Override
    public void close() throws IOException {
        process.destroyForcibly();
        Files.delete(log);
    }
}
