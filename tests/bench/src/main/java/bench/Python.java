package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import bench.Rounds.Cost;
import java.io.IOException;
import java.util.List;

/** Celery's own client, in a process that times its own rounds. */
final class Python implements AutoCloseable {
    static final String NAME = "Celery's own client";

    private final Process process;

    Python(String broker, String backend) throws IOException {
        process = new ProcessBuilder(System.getenv("LAB"), "python", "5.7", "celery_client.py", broker, backend)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    /** Calls the function of that name in celery_client.py. */
    Cost round(String function, Object... arguments) throws IOException {
        String request = JacksonEnvelope.MAPPER.writeValueAsString(List.of(function, arguments));
        process.outputWriter(UTF_8).append(request).append('\n').flush();
        return new Cost(Double.parseDouble(process.inputReader(UTF_8).readLine()));
    }

    @Override
    public void close() {
        process.destroy();
    }
}
