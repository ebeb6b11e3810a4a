package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A plain message: any bytes, with AMQP's properties and headers. A Redis list holds the body alone. Every method that
 * sets something returns a changed copy.
 */
public final class Message {
    private final byte[] body;
    private final Fields fields;

    /** Why the properties or headers of a received message cannot be read. Its body still can. */
    private final @Nullable CrossqueueException unreadable;

    private Message(byte[] body, Fields fields, @Nullable CrossqueueException unreadable) {
        this.body = body;
        this.fields = fields;
        this.unreadable = unreadable;
    }

    /** A message with a copy of these bytes. */
    public static Message of(byte[] body) {
        byte[] copy = body.clone();
        return new Message(copy, Fields.of("body", copy), null);
    }

    /** A message with this text, in UTF-8. */
    public static Message of(String text) {
        // The core gets the text itself, since getBytes would replace half of a surrogate pair.
        return new Message(text.getBytes(UTF_8), Fields.of("body", text), null);
    }

    static Message read(Reply reply) {
        byte[] body = reply.body();
        Fields fields = Fields.of("body", body);
        try {
            fields = fields.withEntries("properties", reply.checked().fields().entries());
            return new Message(
                    body, fields.withEntries("headers", reply.checked().fields().entries()), null);
        } catch (InvalidMessageException e) {
            return new Message(body, fields, e);
        }
    }

    /** A copy of the body. */
    public byte[] body() {
        return body.clone();
    }

    /** The body, read as UTF-8. */
    public String text() {
        return new String(body, UTF_8);
    }

    /** The properties that are set, by AMQP's own names, such as {@code reply_to}. */
    public Map<String, @Nullable Object> properties() {
        return entries("properties");
    }

    /**
     * The headers.
     *
     * @throws InvalidMessageException if those of a received message cannot be read, such as past {@code maxDepth}
     */
    public Map<String, @Nullable Object> headers() {
        return entries("headers");
    }

    private Map<String, @Nullable Object> entries(String name) {
        if (fields.get(name) instanceof Entries entries) {
            return Collections.unmodifiableMap(Received.asMap(entries.merge(Received::asMap)));
        }
        checkReadable();
        return Map.of();
    }

    Fields description() {
        checkReadable();
        return fields;
    }

    private void checkReadable() {
        if (unreadable != null) {
            throw unreadable;
        }
    }

    private Message with(Fields changed) {
        return new Message(body, changed, unreadable);
    }

    /** Sends it to a RabbitMQ queue, which is created if it is missing, or to a Redis list. */
    public Message queue(String queue) {
        return with(fields.with("queue", queue));
    }

    /** Sends it through a RabbitMQ exchange. */
    public Message exchange(String exchange, String routingKey) {
        return with(fields.with("exchange", exchange).with("routingKey", routingKey));
    }

    /** Whether reaching no RabbitMQ queue is an error, as it is by default. */
    public Message mandatory(boolean mandatory) {
        return with(fields.with("mandatory", mandatory));
    }

    /** The end of the Redis list to add at; the right one by default. */
    public Message end(ListEnd end) {
        return with(fields.with("end", end.name().toLowerCase(Locale.ROOT)));
    }

    /** Sets a header. */
    public Message header(String name, @Nullable Object value) {
        return with(fields.withEntry("headers", name, value));
    }

    /** Sets a property by AMQP's own name, such as {@code cluster_id}. Null unsets it. */
    public Message property(String name, @Nullable Object value) {
        return with(fields.withEntry("properties", name, value));
    }

    /** The body's media type. */
    public Message contentType(String type) {
        return property("content_type", type);
    }

    /** The body's encoding, such as {@code gzip}. */
    public Message contentEncoding(String encoding) {
        return property("content_encoding", encoding);
    }

    /** Whether it survives a restart of the broker. */
    public Message persistent(boolean persistent) {
        return property("delivery_mode", persistent ? 2 : 1);
    }

    /** Its priority, from 0 to 255. Higher is sooner. */
    public Message priority(int priority) {
        return property("priority", priority);
    }

    /** What ties a reply to its request. */
    public Message correlationId(String id) {
        return property("correlation_id", id);
    }

    /** The queue for a reply. */
    public Message replyTo(String queue) {
        return property("reply_to", queue);
    }

    /** How long it may wait in a queue. */
    public Message expiration(Duration lifetime) {
        return property("expiration", lifetime.toMillis());
    }

    /** Its id. */
    public Message messageId(String id) {
        return property("message_id", id);
    }

    /** When it was made, to the second. */
    public Message timestamp(Instant time) {
        return property("timestamp", time);
    }

    /** Its kind, in the application's terms. */
    public Message type(String type) {
        return property("type", type);
    }

    /** The user who sends it, which RabbitMQ checks. */
    public Message userId(String user) {
        return property("user_id", user);
    }

    /** The application that sends it. */
    public Message appId(String app) {
        return property("app_id", app);
    }

    /** Shows the size, and no content. */
    @Override
    public String toString() {
        return "Message[" + body.length + " bytes]";
    }
}
