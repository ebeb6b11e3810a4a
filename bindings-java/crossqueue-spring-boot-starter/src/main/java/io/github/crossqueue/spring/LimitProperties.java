package io.github.crossqueue.spring;

import io.github.crossqueue.ClientBuilder;
import org.jspecify.annotations.Nullable;
import org.springframework.util.unit.DataSize;

/**
 * Bounds on what a client sends and reads.
 *
 * @param maxMessageBytes Largest encoded message.
 * @param maxDecompressedBytes Largest body after decompression.
 * @param maxDepth Deepest nesting of lists and maps.
 */
public record LimitProperties(
        @Nullable DataSize maxMessageBytes,
        @Nullable DataSize maxDecompressedBytes,
        @Nullable Integer maxDepth) {
    void applyTo(ClientBuilder<?> builder) {
        builder.option("maxMessageBytes", maxMessageBytes == null ? null : maxMessageBytes.toBytes())
                .option("maxDecompressedBytes", maxDecompressedBytes == null ? null : maxDecompressedBytes.toBytes())
                .option("maxDepth", maxDepth);
    }
}
