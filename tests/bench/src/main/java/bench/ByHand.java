package bench;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.Future;

/** The peer: one queue, reached with the broker's usual Java clients. A send ends when the broker has stored it. */
interface ByHand extends AutoCloseable {
    String TASK = "tasks.bench";

    Future<?> sendAsync(Map<String, Object> kwargs) throws IOException;

    void send(Map<String, Object> kwargs) throws Exception;

    Future<?> publishAsync(byte[] body) throws IOException;

    void publish(byte[] body) throws Exception;

    /** Connects, then takes and acknowledges messages, so that a crash would lose none. It sums their sizes. */
    long consume(int count) throws Exception;

    @Override
    void close() throws IOException;
}
