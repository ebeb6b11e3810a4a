package io.github.crossqueue.servicebus;

import com.azure.core.amqp.exception.AmqpErrorCondition;
import com.azure.core.amqp.exception.AmqpException;
import com.azure.core.exception.ClientAuthenticationException;
import io.github.crossqueue.AuthenticationException;
import io.github.crossqueue.ConfigurationException;
import io.github.crossqueue.ConnectionException;
import io.github.crossqueue.CrossqueueException;
import io.github.crossqueue.DeadlineExceededException;
import io.github.crossqueue.Outcome;
import io.github.crossqueue.RejectedException;
import io.github.crossqueue.UnroutableException;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What went wrong, before it is known which sends it ends, and with what outcome. */
record Failure(
        Kind kind, String message, Nature nature, @Nullable Throwable cause) {
    /** The constructor of an exception. */
    interface Kind {
        CrossqueueException create(String message, Outcome outcome, String id, @Nullable Throwable cause);
    }

    /** What a failure says about the batch that met it. */
    enum Nature {
        /** Not stored, and a later try may succeed. */
        BUSY,
        /** Not stored, and a later try would fare no better. */
        REFUSED,
        /** Not stored, but its messages may be taken one by one. */
        REFUSED_AS_BATCH,
        /** Stored or not, and a later try may succeed. */
        INTERRUPTED,
        /** Stored or not, and a later try would fare no better. */
        BROKEN;

        boolean isPassing() {
            return this == BUSY || this == INTERRUPTED;
        }

        boolean leavesDoubt() {
            return this == INTERRUPTED || this == BROKEN;
        }
    }

    static Failure of(Kind kind, String message) {
        return new Failure(kind, message, Nature.REFUSED, null);
    }

    /** Reads an error of the SDK, which wraps the telling one in several others. */
    static Failure from(RuntimeException error, String queue) {
        Optional<AmqpException> amqp = find(error, AmqpException.class);
        AmqpErrorCondition condition =
                amqp.map(AmqpException::getErrorCondition).orElse(AmqpErrorCondition.PROTON_IO);
        Throwable root = causes(error).reduce(error, (outer, inner) -> inner);
        String detail = " (queue \"" + queue + "\"): " + Objects.toString(root.getMessage(), root.toString());

        if (condition == AmqpErrorCondition.NOT_FOUND) {
            String message = "Service Bus has no queue \"" + queue + "\": start a worker on it, which creates it,"
                    + " or check queueNamePrefix and dottedQueueNames";
            return new Failure(UnroutableException::new, message, Nature.REFUSED, error);
        }
        if (condition == AmqpErrorCondition.UNAUTHORIZED_ACCESS
                || find(error, ClientAuthenticationException.class).isPresent()) {
            String message = "Service Bus needs valid credentials with the Send right" + detail;
            return new Failure(AuthenticationException::new, message, Nature.BROKEN, error);
        }
        Nature refusal = root instanceof UnsupportedOperationException ? Nature.REFUSED_AS_BATCH : refusal(condition);
        if (refusal != null) {
            return new Failure(RejectedException::new, "Service Bus refused the message" + detail, refusal, error);
        }
        if (root instanceof TimeoutException) {
            String message = "Service Bus did not answer within the timeout";
            return new Failure(DeadlineExceededException::new, message, Nature.INTERRUPTED, null);
        }
        return new Failure(
                ConnectionException::new, "sending to Service Bus failed" + detail, Nature.INTERRUPTED, error);
    }

    /** The SDK would not make a client: it has no credentials, or a connection string for another queue. */
    static Failure misconfigured(RuntimeException error, String queue) {
        String message = "no Service Bus client can be made for the queue \"" + queue + "\": " + error.getMessage();
        return new Failure(ConfigurationException::new, message, Nature.REFUSED, error);
    }

    CrossqueueException toException(Outcome outcome, String id) {
        String doubt = outcome == Outcome.UNKNOWN ? "; Service Bus may have stored some or all of " + id : "";
        return kind.create(message + doubt, outcome, id, cause);
    }

    private static @Nullable Nature refusal(AmqpErrorCondition condition) {
        return switch (condition) {
            case SERVER_BUSY_ERROR -> Nature.BUSY;
            case LINK_PAYLOAD_SIZE_EXCEEDED, ARGUMENT_ERROR, ARGUMENT_OUT_OF_RANGE_ERROR -> Nature.REFUSED_AS_BATCH;
            case RESOURCE_LIMIT_EXCEEDED, ENTITY_DISABLED_ERROR -> Nature.REFUSED;
            default -> null;
        };
    }

    private static <T> Optional<T> find(Throwable error, Class<T> type) {
        return causes(error).filter(type::isInstance).map(type::cast).findFirst();
    }

    private static Stream<Throwable> causes(Throwable error) {
        return Stream.iterate(error, Objects::nonNull, Throwable::getCause);
    }
}
