package io.github.crossqueue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What must never take the JVM down, each in a JVM of its own under -Xcheck:jni, on this Java and on 25. */
class HostTest {
    private static String java25;

    private static String run(String scenario, String... options) throws Exception {
        return runOn(System.getProperty("java.home"), scenario, options);
    }

    private static String runOn(String home, String scenario, String... options) throws Exception {
        return Lab.java(
                home, List.of(options), Scenarios.class.getName(), scenario, Lab.url("redis"), Lab.unique("host"));
    }

    @BeforeAll
    static void installJava25() throws Exception {
        java25 = Lab.run("path", "java25")
                .lines()
                .reduce((progress, path) -> path)
                .orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "exitWithoutClose",
                "closeRacesWithSends",
                "useAfterClose",
                "interruptsRaceWithCalls",
                "dropClientInFlight",
                "panicInEveryOperation",
                "twoClassLoaders"
            })
    void theJvmSurvivesAndExits(String scenario) throws Exception {
        assertThat(run(scenario)).endsWith("done\n");
        assertThat(runOn(java25, scenario)).endsWith("done\n");
    }

    @ParameterizedTest
    @ValueSource(strings = {"poll", "release"})
    void aPanicInAnExportWithNoCallerToTellLosesNothing(String export) throws Exception {
        for (String home : List.of(System.getProperty("java.home"), java25)) {
            String printed = Lab.java(
                    home,
                    export,
                    List.of(),
                    Scenarios.class.getName(),
                    "pollAndRelease",
                    Lab.url("redis"),
                    Lab.unique("host"));

            assertThat(printed).contains("forced by a test", "done\n");
        }
    }

    @Test
    void waitingVirtualThreadsLeaveTheirCarrierFree() throws Exception {
        String oneCarrier = "-Djdk.virtualThreadScheduler.maxPoolSize=1";

        assertThat(runOn(java25, "virtualThreads", oneCarrier)).endsWith("done\n");
    }

    @Test
    void theLoaderTakesAPathAndExplainsItsFailures(@TempDir Path folder) throws Exception {
        Path file = Files.createFile(folder.resolve("file"));
        String platform = "native/linux-" + System.getProperty("os.arch");
        Path bundled = Path.of(NativeLibrary.class.getResource(platform).toURI());

        assertThat(run("load", "-Dcrossqueue.library.path=" + bundled, "-Djava.io.tmpdir=" + folder, "-Dos.arch=vax"))
                .isEqualTo("done\n");
        assertThat(run("load", "-Dcrossqueue.library.path=" + folder))
                .contains("cannot load " + folder, "crossqueue.library.path");
        Path another = Path.of(System.getProperty("java.home"), "lib", System.mapLibraryName("prefs"));
        assertThat(run("load", "-Dcrossqueue.library.path=" + another)).contains("for this version and platform");
        assertThat(run("load", "-Dcrossqueue.library.tmpdir=" + file)).contains("noexec", "crossqueue.library.tmpdir");
        assertThat(run("load", "-Dos.arch=vax")).contains("no native library for linux-vax");
        assertThat(run("load", "-Dcrossqueue.library.tmpdir=" + folder)).isEqualTo("done\n");
        assertThat(folder.toFile().list()).containsExactly("file");
    }

    static final class Scenarios {
        private static final Task TASK = Task.named("tasks.add");
        private static final Duration DAY = Duration.ofDays(1);

        public static void main(String[] args) throws Exception {
            Celery.Builder builder = Celery.builder()
                    .broker(args[1])
                    .backend(args[1])
                    .defaultQueue(args[2])
                    .timeout(Duration.ofMinutes(2));
            switch (args[0]) {
                case "exitWithoutClose" ->
                    assertThat(builder.build().send(TASK).getAsync(DAY)).isNotDone();
                case "closeRacesWithSends" -> closeRacesWithSends(builder);
                case "useAfterClose" -> useAfterClose(builder, args[1], args[2]);
                case "interruptsRaceWithCalls" -> interruptsRaceWithCalls(builder);
                case "virtualThreads" -> virtualThreads(builder);
                case "dropClientInFlight" -> dropClientInFlight(builder);
                case "panicInEveryOperation" -> panicInEveryOperation(builder);
                case "pollAndRelease" -> pollAndRelease(builder);
                case "twoClassLoaders" -> twoClassLoaders(args);
                case "send" -> builder.build().send(TASK);
                default -> load();
            }
            System.out.println("done");
        }

        private static void load() {
            try {
                Celery.builder().encoder(Transport.REDIS).encode(TASK);
            } catch (ConfigurationException e) {
                System.out.println(e.getMessage());
            }
        }

        private static void closeRacesWithSends(Celery.Builder builder) throws Exception {
            ExecutorService threads = Executors.newFixedThreadPool(4);
            try {
                for (int round = 0; round < 30; round++) {
                    Celery celery = builder.build();
                    CountDownLatch sending = new CountDownLatch(20);
                    List<Future<Throwable>> ends = Stream.generate(
                                    () -> threads.submit(() -> sendUntilFailure(celery, sending)))
                            .limit(3)
                            .toList();
                    sending.await();
                    Future<?> otherClose = threads.submit(celery::close);
                    celery.close();
                    otherClose.get();
                    for (Future<Throwable> end : ends) {
                        assertThat(end.get()).isInstanceOf(ClosedException.class);
                    }
                }
            } finally {
                threads.shutdown();
            }
        }

        private static Throwable sendUntilFailure(Celery celery, CountDownLatch sending) {
            List<CompletableFuture<?>> waits = new ArrayList<>();
            try {
                while (true) {
                    waits.add(celery.sendAsync(TASK));
                    waits.add(celery.send(TASK).getAsync(DAY));
                    sending.countDown();
                }
            } catch (CrossqueueException e) {
                waits.forEach(wait -> assertThat(
                                wait.handle((value, failure) -> failure == null || failure instanceof ClosedException)
                                        .join())
                        .isTrue());
                return e;
            }
        }

        private static void useAfterClose(Celery.Builder builder, String url, String queue) {
            Celery celery = builder.build();
            Laravel laravel = Laravel.builder().broker(url).prefix(queue).build();
            Publisher publisher = Publisher.builder().broker(url).build();
            Consumer consumer = Consumer.builder().broker(url).queue(queue).build();
            AsyncResult result = celery.send(TASK);
            Delivery delivery = consumer.receive(DAY).orElseThrow();

            celery.close();
            laravel.close();
            publisher.close();
            consumer.close();
            System.gc();

            Stream.<ThrowingCallable>of(
                            () -> celery.send(TASK),
                            () -> celery.ping(DAY),
                            () -> result.get(DAY),
                            result::forget,
                            result::revoke,
                            () -> laravel.dispatch(Job.alias("a")),
                            () -> publisher.publish(Message.of("").queue(queue)),
                            () -> consumer.receive(DAY),
                            consumer::count,
                            delivery::ack)
                    .forEach(call -> assertThatThrownBy(call).isInstanceOf(ClosedException.class));
        }

        private static void interruptsRaceWithCalls(Celery.Builder builder) throws Exception {
            try (Celery celery = builder.build()) {
                for (int round = 0; round < 100; round++) {
                    FutureTask<Boolean> keptItsFlag = new FutureTask<>(() -> {
                        assertThatThrownBy(() -> celery.send(TASK).get(DAY))
                                .isInstanceOf(WaitInterruptedException.class);
                        return Thread.currentThread().isInterrupted();
                    });
                    Thread caller = new Thread(keptItsFlag);
                    caller.start();
                    LockSupport.parkNanos(round * 30_000L);
                    caller.interrupt();
                    assertThat(keptItsFlag.get()).isTrue();
                }
                celery.send(TASK);
            }
        }

        /** A wait that pinned the only carrier would keep the other threads from ever sending. */
        private static void virtualThreads(Celery.Builder builder) throws Exception {
            var threads = (ExecutorService)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            CountDownLatch sent = new CountDownLatch(1000);
            List<Future<Object>> waits;
            try (Celery celery = builder.build()) {
                Callable<Object> call = () -> {
                    AsyncResult result = celery.send(TASK);
                    sent.countDown();
                    return result.get(DAY);
                };
                waits = Stream.generate(() -> threads.submit(call)).limit(1000).toList();
                sent.await();
            }
            waits.forEach(wait -> assertThatThrownBy(wait::get).hasCauseInstanceOf(ClosedException.class));
        }

        private static void dropClientInFlight(Celery.Builder builder) {
            List<CompletableFuture<AsyncResult>> sends = Stream.generate(
                            () -> builder.build().sendAsync(TASK))
                    .limit(20)
                    .toList();
            System.gc();
            sends.forEach(CompletableFuture::join);
        }

        private static void panicInEveryOperation(Celery.Builder builder) throws Exception {
            Celery celery = builder.build();
            for (Method method : Native.class.getDeclaredMethods()) {
                if (method.getParameterCount() >= 5) {
                    byte[] room = new byte[2048];
                    Object[] arguments = {0L, 1, new char[1], 1, room, new byte[0]};
                    method.invoke(null, Arrays.copyOf(arguments, method.getParameterCount()));
                    assertThatThrownBy(new Reply(room, 2)::checked)
                            .as(method.getName())
                            .isInstanceOf(InternalException.class);
                }
            }
            assertThat(Native.awaitBriefly()).as("with no operation begun").isNull();
            celery.send(TASK);
        }

        private static void pollAndRelease(Celery.Builder builder) {
            try (Celery celery = builder.build()) {
                Updates updates = celery.sendAsync(TASK).join().updates();
                updates.close();
                assertThatThrownBy(() -> updates.next(DAY)).isInstanceOf(ClosedException.class);
                celery.sendAsync(TASK).join();
            }
        }

        private static void twoClassLoaders(String[] args) throws Exception {
            List<URL> classPath = new ArrayList<>();
            for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
                classPath.add(Path.of(entry).toUri().toURL());
            }
            for (int i = 0; i < 2; i++) {
                try (var loader =
                        new URLClassLoader(classPath.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
                    Method main = loader.loadClass(Scenarios.class.getName()).getMethod("main", String[].class);
                    main.setAccessible(true);
                    main.invoke(null, (Object) new String[] {"send", args[1], args[2]});
                }
                System.gc();
            }
        }
    }
}
