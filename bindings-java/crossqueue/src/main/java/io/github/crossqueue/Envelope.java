package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A decoded Celery task, Celery result or Laravel job. Nothing in it is ever run or unserialized. */
public final class Envelope {
    /** What an envelope holds. */
    public enum Kind {
        /** A Celery task, in protocol 1 or 2. */
        CELERY,
        /** A worker's report on a Celery task. */
        CELERY_RESULT,
        /** A Laravel job. */
        LARAVEL
    }

    private final Kind kind;
    private final @Nullable String id;
    private final @Nullable String name;
    private final Conversion conversion;

    /** The data, or why it cannot be read: an encrypted job still has a name and a summary. */
    private final Reply data;

    /** The data as maps and lists, once they have been asked for. */
    private volatile @Nullable Object plain;

    /** Reads the message once more, for a summary that was left out. */
    private final @Nullable Supplier<Envelope> again;

    private volatile @Nullable Map<String, @Nullable Object> summary;

    private Envelope(Reply reply, Conversion conversion, @Nullable Supplier<Envelope> again) {
        this.conversion = conversion;
        this.again = again;
        kind = switch (reply.text()) {
            case "celery" -> Kind.CELERY;
            case "celery-result" -> Kind.CELERY_RESULT;
            default -> Kind.LARAVEL;
        };
        id = (String) reply.value();
        name = (String) reply.value();
        Object fields = reply.value();
        summary = fields == null ? null : Collections.unmodifiableMap(Received.asMap(fields));
        data = reply;
    }

    /**
     * Decodes a message that is all body, as on Redis and Service Bus.
     *
     * @throws InvalidMessageException if it is none of the three kinds
     */
    public static Envelope decode(byte[] body) {
        return reader().decode(body);
    }

    /** Decodes a message from RabbitMQ. */
    public static Envelope decode(Message message) {
        return reader().properties(message.properties())
                .headers(message.headers())
                .decode(message.body());
    }

    /** Decodes the message in a step of a {@link Plan}. */
    public static Envelope decode(Step.Carrying step) {
        return step instanceof Step.Publish publish
                ? reader().properties(publish.properties())
                        .headers(publish.headers())
                        .decode(step.body())
                : decode(step.body());
    }

    /**
     * Decodes a message that is all body, and checks that a worker on that broker could run it.
     *
     * @throws InvalidMessageException with the path of the fault, and what a worker would do
     */
    public static Envelope validate(byte[] body, Transport transport) {
        return reader().transport(transport).validate(body);
    }

    /** Starts on a decoding that needs AMQP properties, headers, limits or a mapper. */
    public static Reader reader() {
        return new Reader(Fields.NONE, null);
    }

    /** What it holds. */
    public Kind kind() {
        return kind;
    }

    /** The task's id, or the job's uuid. */
    public Optional<String> id() {
        return Optional.ofNullable(id);
    }

    /** The task's name, or the job's class, handler or alias. It is empty for a result that names no task. */
    public String name() {
        return name == null ? "" : name;
    }

    /** Everything but the payload, such as {@code eta}, {@code headers} or {@code tries}. */
    public Map<String, @Nullable Object> summary() {
        Map<String, @Nullable Object> known = summary;
        if (known == null) {
            known = requireNonNull(again).get().summary();
            summary = known;
        }
        return known;
    }

    /**
     * A job's data or properties, a result's value, or a task's {@code args} and {@code kwargs} as a map.
     *
     * @throws CrossqueueException if it cannot be read, as that of an encrypted job cannot without the key
     */
    public @Nullable Object data() {
        Object known = plain;
        if (known == null) {
            known = data.fork().checked().value();
            plain = known;
        }
        return known;
    }

    /** The {@link #data()}, converted as {@link AsyncResult#get(Class, Duration)} converts a result. */
    public <T> @Nullable T data(Class<T> type) {
        return conversion.to(type, data.fork().checked(), "data");
    }

    /** A task's positional arguments; none for anything else. */
    public List<@Nullable Object> args() {
        return kind == Kind.CELERY ? Received.of(data()).list("args") : List.of();
    }

    /** A task's keyword arguments; none for anything else. */
    public Map<String, @Nullable Object> kwargs() {
        return kind == Kind.CELERY ? Received.of(data()).map("kwargs") : Map.of();
    }

    /** Shows the kind, name and id, and no data. */
    @Override
    public String toString() {
        return "Envelope[" + kind + " " + name() + " " + id + "]";
    }

    /** How to read a message. Every method that sets something returns a changed copy. */
    public static final class Reader {
        private static final int SMALL_BYTES = 16 << 10;

        private final Fields options;
        private final @Nullable ValueMapper mapper;

        private Reader(Fields options, @Nullable ValueMapper mapper) {
            this.options = options;
            this.mapper = mapper;
        }

        /** Sets any option by the name that it has in every language, such as {@code maxDepth}. */
        public Reader option(String name, @Nullable Object value) {
            return new Reader(options.with(name, value), mapper);
        }

        /** The message's AMQP properties, by their own names, such as {@code content_type}. */
        public Reader properties(Map<String, ?> properties) {
            return option("properties", properties);
        }

        /** The message's AMQP headers. */
        public Reader headers(Map<String, ?> headers) {
            return option("headers", headers);
        }

        /** The broker whose workers it is validated for. */
        public Reader transport(Transport transport) {
            return option("transport", transport.option);
        }

        /** Laravel's {@code APP_KEY}, which opens an encrypted job. */
        public Reader appKey(String key) {
            return option("appKey", key);
        }

        /** Converts for {@link Envelope#data(Class)}. */
        public Reader mapper(ValueMapper mapper) {
            return new Reader(options, mapper);
        }

        /** See {@link Envelope#decode(byte[])}. */
        public Envelope decode(byte[] body) {
            return read(Native::envelopeDecode, body);
        }

        /** See {@link Envelope#validate}. */
        public Envelope validate(byte[] body) {
            return read(Native::envelopeValidate, body);
        }

        /** A summary costs as much as the rest of a small message, so it waits, with copies of what could change. */
        private Envelope read(Native.Operation operation, byte[] body) {
            if (requireNonNull(body, "body").length > SMALL_BYTES) {
                return read(operation, body, options.isEmpty() ? null : options, true);
            }
            if (options.isEmpty()) {
                return read(operation, body.clone(), null, false);
            }
            Snapshot copied = Snapshot.of(options);
            return copied == null ? read(operation, body, options, true) : read(operation, body.clone(), copied, false);
        }

        private Envelope read(Native.Operation operation, byte[] body, @Nullable Object given, boolean withSummary) {
            Items request = new Items(null, new Object[] {body, given, withSummary});
            Supplier<Envelope> again = withSummary ? null : () -> read(operation, body, given, true);
            return new Envelope(Handle.NONE.call(operation, request), Conversion.with(mapper), again);
        }
    }
}
