package io.github.crossqueue;

import static io.github.crossqueue.Lab.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.github.crossqueue.Lab.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class WorkflowTest {
    private static final String WORKERS = "io.github.crossqueue.Lab#workers";
    private static final Task ADD = Task.named("tasks.add");
    private static final Task FAIL = Task.named("tasks.fail").immutable();

    record Progress(int done, int total) {}

    static Stream<Worker> onRedisBackend() {
        return Lab.workers().stream().filter(worker -> worker.backend().startsWith("redis"));
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource(WORKERS)
    void chainsAndGroupsGiveResultsForTheWholeAndEachStep(Worker worker) {
        try (Celery celery = worker.client().defaultQueue(Lab.unique("unused")).build()) {
            AsyncResult chain = celery.send(
                    Canvas.chain(ADD.args(1, 2), ADD.args(10), ADD.args(5, 5).immutable())
                            .queue(worker.queue()));
            List<AsyncResult> members = celery.send(
                            Canvas.group(ADD.args(1, 1), ADD.args(2, 2)).queue(worker.queue()))
                    .parts();
            // Only the parts are left to keep the group's rpc:// replies.
            System.gc();

            assertThat(chain.get(PATIENCE)).isEqualTo(10L);
            assertThat(chain.parts().stream().map(step -> step.get(PATIENCE))).containsExactly(3L, 13L, 10L);
            assertThat(members.stream().map(member -> member.get(PATIENCE))).containsExactly(2L, 4L);
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("onRedisBackend")
    void aNestedChordRunsAndAnotherClientReadsIt(Worker worker) {
        try (Celery celery = worker.client().build();
                Celery other = worker.client().build()) {
            Canvas chord = Canvas.chord(
                    List.of(ADD.args(1, 2), Canvas.chain(ADD.args(3, 4), ADD.args(5))), Task.named("tasks.sum"));
            AsyncResult sent = celery.send(Canvas.chain(chord, ADD.args(100)));
            String groupId = sent.parts().get(0).parts().get(0).id();

            assertThat(other.result(sent.id()).get(PATIENCE)).isEqualTo(115L);
            assertThat(other.groupResult(groupId).get(int[].class, PATIENCE)).containsExactly(3, 12);
            assertThat(sent.state().dateDone()).isPresent();

            sent.forget();
            assertThat(other.result(sent.id()).state().name()).isEqualTo("PENDING");
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("onRedisBackend")
    void linksRunOnSuccessAndOnFailure(Worker worker) {
        String next = Lab.unique("link");
        String handler = Lab.unique("handler");
        try (Celery celery = worker.client().build()) {
            celery.send(ADD.args(1, 2).link(ADD.args(4).id(next)));
            AsyncResult failed =
                    celery.send(FAIL.linkError(Task.named("tasks.echo").id(handler)));

            assertThat(celery.result(next).get(PATIENCE)).isEqualTo(7L);
            assertThat(celery.result(handler).get(PATIENCE)).isEqualTo(failed.id());
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource(WORKERS)
    void aFailedOrUnregisteredStepFailsTheWaiter(Worker worker) {
        try (Celery celery = worker.client().build()) {
            Map.of(FAIL, "ValueError", Task.named("tasks.missing"), "NotRegistered")
                    .forEach((step, type) -> {
                        AsyncResult chain = celery.send(Canvas.chain(ADD.args(1, 2), step, ADD.args(1)));

                        var failure = catchThrowableOfType(TaskFailedException.class, () -> chain.get(PATIENCE));

                        assertThat(failure.exceptionType()).isEqualTo(type);
                        assertThat(failure.id()).hasValue(chain.parts().get(1).id());
                    });
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void progressComesInOrder(int onRedisOrRpc) {
        Task task = Task.named("tasks.progress").args(5, 0.2).countdown(Duration.ofSeconds(1));
        try (Celery celery = Lab.workers().get(onRedisOrRpc).client().build();
                Updates updates = celery.send(task).updates()) {
            List<Integer> seen = new ArrayList<>();
            TaskState state = updates.nextAsync(PATIENCE).join();
            for (; !state.isReady(); state = updates.next(PATIENCE)) {
                seen.add(state.result(Progress.class).done());
            }

            assertThat(seen).isSorted().doesNotHaveDuplicates().endsWith(5);
            assertThat(state.result()).isEqualTo(5L);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 3})
    void workersAnswerAndObeyControl(int onRedisOrRabbitMq) throws Exception {
        try (Celery celery = Lab.workers().get(onRedisOrRabbitMq).client().build()) {
            Lab.eventually(() -> !celery.ping(Duration.ofMillis(500)).isEmpty());
            Lab.eventually(() -> celery.registered(Duration.ofMillis(500)).values().stream()
                    .anyMatch(names -> names.contains("tasks.add")));

            String id = Lab.unique("revoked");
            celery.result(id).revoke();
            AsyncResult revoked = celery.send(ADD.args(1, 1).id(id).countdown(Duration.ofSeconds(2)));
            AsyncResult running = celery.send(Task.named("tasks.progress").args(2, 300));
            Lab.eventually(() -> running.state().name().equals("PROGRESS"));
            running.terminate();

            for (AsyncResult result : List.of(revoked, running)) {
                assertThat(catchThrowableOfType(TaskFailedException.class, () -> result.get(PATIENCE))
                                .state())
                        .isEqualTo("REVOKED");
            }
        }
    }

    @Test
    void aSenderCarriesAChordWhoseKeysTheBackendGot() {
        Worker worker = Lab.workers().get(0);
        Publisher own = Publisher.builder().broker(worker.broker()).build();
        Sender sender = new Sender() {
            @Override
            public Transport transport() {
                return Transport.REDIS;
            }

            @Override
            public CompletableFuture<Void> send(Plan plan) {
                return CompletableFuture.allOf(plan.steps().stream()
                        .map(Step.Push.class::cast)
                        .map(push -> own.publishAsync(
                                Message.of(push.body()).queue(push.key()).end(push.end())))
                        .toArray(CompletableFuture<?>[]::new));
            }

            @Override
            public void close() {
                own.close();
            }
        };
        try (Celery celery = Celery.builder()
                .sender(sender)
                .backend(worker.backend())
                .defaultQueue(worker.queue())
                .build()) {
            Canvas chord = Canvas.chord(List.of(ADD.args(1, 2), ADD.args(3, 4)), Task.named("tasks.sum"));

            assertThat(celery.sendAsync(chord).join().get(PATIENCE)).isEqualTo(10L);
        }
        assertThatThrownBy(() -> own.publish(Message.of("late").queue("q"))).isInstanceOf(ClosedException.class);
    }
}
