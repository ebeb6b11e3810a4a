package io.github.crossqueue.servicebus;

import static io.github.crossqueue.Outcome.NOT_STORED;
import static io.github.crossqueue.Outcome.UNKNOWN;
import static io.github.crossqueue.servicebus.StandIn.CONNECTION_STRING;
import static io.github.crossqueue.servicebus.StandIn.await;
import static io.github.crossqueue.servicebus.StandIn.history;
import static io.github.crossqueue.servicebus.StandIn.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.azure.core.amqp.AmqpRetryOptions;
import com.azure.core.credential.AccessToken;
import com.azure.core.credential.TokenCredential;
import com.azure.core.exception.ClientAuthenticationException;
import com.azure.messaging.servicebus.ServiceBusClientBuilder;
import io.github.crossqueue.AuthenticationException;
import io.github.crossqueue.ClosedException;
import io.github.crossqueue.ConfigurationException;
import io.github.crossqueue.ConnectionException;
import io.github.crossqueue.CrossqueueException;
import io.github.crossqueue.DeadlineExceededException;
import io.github.crossqueue.InvalidInputException;
import io.github.crossqueue.Outcome;
import io.github.crossqueue.Plan;
import io.github.crossqueue.RejectedException;
import io.github.crossqueue.Step;
import io.github.crossqueue.UnroutableException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

/** What the real SDK puts on the wire, and the outcome that each fault is given. */
class SenderTest {
    private static final Duration SHORT = Duration.ofSeconds(2);
    private static ServiceBusSender sender;

    @BeforeAll
    static void connect() throws Exception {
        StandIn.requireIsolation();
        sender = StandIn.sender().build();
        sender.send(plan(queue(), "warm")).join();
    }

    @AfterAll
    static void close() {
        sender.close();
    }

    @Test
    void waitingMessagesShareBatchesAndKeepTheirOrder() {
        String queue = queue("slow");
        List<String> ids = IntStream.range(0, 1000).mapToObj(n -> "t" + n).toList();

        ids.stream().map(id -> sender.send(plan(queue, id))).toList().forEach(CompletableFuture::join);

        assertThat(history(queue).ids()).isEqualTo(ids);
        assertThat(history(queue).transfers()).hasSizeBetween(4, 100);
    }

    @Test
    void aPremiumSizedMessageGoesAlone() {
        String queue = queue(StandIn.newName(), Map.of("maxMessageBytes", 2 << 20));

        sender.send(plan(message(queue, "a", 10), message(queue, "big", 1 << 20), message(queue, "b", 10)))
                .join();

        assertThat(history(queue).transfers()).containsExactly(List.of("a"), List.of("big"), List.of("b"));
    }

    @Test
    void noImmediateMessageSharesABatchThatHasAScheduledTime() {
        String queue = queue();
        Instant due = Instant.parse("2099-01-01T00:00:00Z");

        sender.send(plan(new Step.Enqueue(queue, "later", due, new byte[1]), message(queue, "now", 1)))
                .join();

        assertThat(history(queue).transfers()).containsExactly(List.of("later"), List.of("now"));
        assertThat(history(queue).of("later").scheduledAt()).isEqualTo(due);
    }

    @Test
    void theLargestMessageThatTheErrorNamesIsTaken() {
        String queue = queue();

        Throwable error =
                failure(sender.send(plan(message(queue, "big", 300_000))), InvalidInputException.class, NOT_STORED);

        assertThat(error).hasMessageContainingAll("300000 bytes", "takes 257280", "262144");
        String longestId = "語".repeat(128);
        sender.send(plan(new Step.Enqueue(queue, longestId, Instant.EPOCH, new byte[257_280])))
                .join();
        assertThat(history(queue).ids()).containsExactly(longestId);
    }

    @Test
    void aMissingQueueIsNamedAndWorksOnceItExists() {
        String queue = StandIn.newName();

        assertThat(failure(sender.send(plan(queue, "early")), UnroutableException.class, NOT_STORED))
                .hasMessageContaining("no queue \"" + queue + "\"");

        queue(queue, Map.of());
        sender.send(plan(queue, "late")).join();
        assertThat(history(queue).ids()).containsExactly("late");
    }

    @Test
    void aGroupWithOneImpossibleMemberSendsNone() {
        String queue = queue();
        Step good = message(queue, "good", 10);

        failure(sender.send(plan(good, message(StandIn.newName(), "lost", 10))), UnroutableException.class, NOT_STORED);
        failure(sender.send(plan(good, message(queue(), "big", 300_000))), InvalidInputException.class, NOT_STORED);

        sender.send(plan(queue, "next")).join();
        assertThat(history(queue).ids()).containsExactly("next");
    }

    @Test
    void aPartlyStoredGroupIsUnknown() {
        String queue = queue("none", "full");

        failure(
                sender.send(plan(message(queue, "a", 200_000), message(queue, "b", 200_000))),
                RejectedException.class,
                UNKNOWN);

        assertThat(history(queue).ids()).containsExactly("a");
    }

    @Test
    void aFullQueueIsNotStored() {
        String queue = queue("full");

        failure(sender.send(plan(queue, "a")), RejectedException.class, NOT_STORED);

        assertThat(history(queue).transfers()).hasSize(1);
    }

    @Test
    void aBusyQueueIsTriedAgainAndStoresOnce() {
        String queue = queue("busy", "busy");

        sender.send(plan(queue, "a")).join();

        assertThat(history(queue).transfers()).hasSize(3);
        assertThat(history(queue).ids()).containsExactly("a");
    }

    @Test
    void aRefusedBatchIsSentOneByOne() {
        String queue = queue("unbatchable");

        sender.send(plan(message(queue, "a", 1), message(queue, "b", 1))).join();

        assertThat(history(queue).transfers()).containsExactly(List.of("a", "b"), List.of("a"), List.of("b"));
    }

    /** The user's builder asks for retries, which is also the SDK's default. */
    @ParameterizedTest
    @ValueSource(strings = {"cut", "internal"})
    void anErrorAfterTheWriteIsUnknownAndNeverResent(String fault) {
        String queue = queue(fault);
        ServiceBusClientBuilder own = new ServiceBusClientBuilder()
                .connectionString(CONNECTION_STRING)
                .retryOptions(new AmqpRetryOptions().setMaxRetries(5));
        try (ServiceBusSender mine =
                ServiceBusSender.clientBuilder(own).timeout(StandIn.PATIENCE).build()) {
            CrossqueueException error = failure(mine.send(plan(queue, "a")), ConnectionException.class, UNKNOWN);
            assertThat(error.isRetryable()).isFalse();

            mine.send(plan(queue, "b")).join();
        }
        assertThat(history(queue).ids()).containsExactly("a", "b");
    }

    @Test
    void aLostAnswerIsUnknownEvenAfterABusyOne() {
        String queue = queue("busy", "silence");
        try (ServiceBusSender hasty = StandIn.sender().timeout(SHORT).build()) {
            connect(hasty, queue);

            failure(hasty.send(plan(queue, "a")), DeadlineExceededException.class, UNKNOWN);

            hasty.send(plan(queue, "b")).join();
        }
        assertThat(history(queue).ids()).containsExactly("a", "b");
    }

    @Test
    void anUnknownOutcomeIsResentByOption() {
        String queue = queue("cut");
        try (ServiceBusSender resending = StandIn.sender().resendUnknown(true).build()) {
            resending.send(plan(queue, "a")).join();
        }
        assertThat(history(queue).ids()).containsExactly("a", "a");
    }

    @Test
    void anUnreachableNamespaceIsNotStored() {
        String nobody = CONNECTION_STRING.replace("localhost", "localhost:5673");
        try (ServiceBusSender lost =
                ServiceBusSender.connectionString(nobody).timeout(SHORT).build()) {
            // On a busy machine the deadline can come before the first refusal.
            await("the cause to be named", () -> {
                CrossqueueException error = failure(lost.send(plan("q", "a")), CrossqueueException.class, NOT_STORED);
                assertThat(error.isRetryable()).isTrue();
                return error instanceof ConnectionException
                        && error.getMessage().contains("Connection refused");
            });
        }
    }

    @Test
    void aFullSendQueueMakesTheCallerWait() {
        String queue = queue("slow");
        try (ServiceBusSender small = StandIn.sender().maxQueuedBytes(1500).build()) {
            CompletableFuture<Void> first = small.send(plan(queue, "a"));
            CompletableFuture<Void> second = small.send(plan(queue, "b"));

            assertThat(history(queue).ids()).as("when the second call returns").startsWith("a");
            CompletableFuture.allOf(first, second).join();
        }
    }

    @Test
    void aContinuationMaySendAndWait() {
        String queue = queue("slow");

        sender.send(plan(queue, "a"))
                .thenRun(() -> sender.send(plan(queue, "b")).join())
                .join();

        assertThat(history(queue).ids()).containsExactly("a", "b");
    }

    @Test
    void closeFinishesWhatWasStartedAndRefusesMore() {
        String queue = queue("slow");
        ServiceBusSender closing = StandIn.sender().build();
        CompletableFuture<Void> sent = closing.send(plan(queue, "a"));

        closing.close();

        assertThat(sent).isCompleted();
        failure(closing.send(plan(queue, "b")), ClosedException.class, NOT_STORED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"localhost", "https://localhost:443/"})
    void aTokenCredentialSignsIn(String namespace) {
        String queue = queue();
        TokenCredential credential = request -> Mono.just(
                new AccessToken("lab-token", OffsetDateTime.now(ZoneOffset.UTC).plusHours(1)));
        try (ServiceBusSender signed =
                ServiceBusSender.credential(namespace, credential).build()) {
            signed.send(plan(queue, "a")).join();
        }
        assertThat(history(queue).ids()).containsExactly("a");
    }

    @Test
    void badCredentialsFailWithoutShowingThem() {
        TokenCredential none = request -> Mono.error(new ClientAuthenticationException("no identity", null));
        for (ServiceBusSender.Builder builder : List.of(
                ServiceBusSender.connectionString(CONNECTION_STRING.replace("lab-key", "hunter2") + ";\n"),
                ServiceBusSender.credential("localhost", none))) {
            try (ServiceBusSender refused = builder.build()) {
                Throwable error = failure(refused.send(plan(queue(), "a")), AuthenticationException.class, NOT_STORED);

                assertThat(error.toString()).doesNotContain("hunter2");
            }
        }
    }

    @Test
    void badSettingsAreNamed() {
        assertThatThrownBy(() -> ServiceBusSender.connectionString("Endpoint=sb://localhost;hunter2"))
                .isInstanceOf(ConfigurationException.class)
                .hasMessageNotContaining("hunter2")
                .hasNoCause();
        assertThatThrownBy(() -> StandIn.sender().timeout(Duration.ZERO)).hasMessageContaining("timeout");
        try (ServiceBusSender scoped = ServiceBusSender.connectionString(CONNECTION_STRING + ";EntityPath=reports")
                .build()) {
            assertThat(failure(scoped.send(plan("other", "a")), ConfigurationException.class, NOT_STORED))
                    .hasMessageContainingAll("reports", "other");
        }
    }

    /** Opens the link with a message that is too large to go, so that a short timeout need not cover connecting. */
    private static void connect(ServiceBusSender hasty, String queue) {
        Plan probe = plan(message(queue, "probe", 300_000));
        await("the link", () -> catchThrowable(hasty.send(probe)::join).getCause() instanceof InvalidInputException);
    }

    private static <T extends CrossqueueException> T failure(
            CompletableFuture<Void> sent, Class<T> type, Outcome outcome) {
        Throwable thrown = catchThrowable(sent::join);
        assertThat(thrown).cause().isInstanceOf(type);
        T error = type.cast(thrown.getCause());
        assertThat(error.outcome()).as(error.getMessage()).isEqualTo(outcome);
        assertThat(error.id()).contains("the-plan");
        return error;
    }

    private static Step message(String queue, String id, int bytes) {
        return new Step.Enqueue(queue, id, null, new byte[bytes]);
    }

    private static Plan plan(String queue, String id) {
        return plan(message(queue, id, 1000));
    }

    private static Plan plan(Step... steps) {
        return new Plan("the-plan", List.of(steps));
    }
}
