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
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What must never take the JVM down, each in a JVM of its own under -Xcheck:jni. */
class HostTest {
    private static String run(String scenario, String... options) throws Exception {
        return Lab.java(List.of(options), Scenarios.class.getName(), scenario, Lab.url("redis"), Lab.unique("host"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "exitWithoutClose",
                "closeRacesWithSends",
                "dropClientInFlight",
                "panicInEveryOperation",
                "twoClassLoaders"
            })
    void theJvmSurvivesAndExits(String scenario) throws Exception {
        assertThat(run(scenario)).endsWith("done\n");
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
                case "dropClientInFlight" -> dropClientInFlight(builder);
                case "panicInEveryOperation" -> panicInEveryOperation(builder);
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
                if (method.getParameterCount() == 4) {
                    byte[] reply = (byte[]) method.invoke(null, 0L, 0L, new char[1], 1);
                    assertThatThrownBy(new Reply(reply, 0)::checked)
                            .as(method.getName())
                            .isInstanceOf(InternalException.class);
                }
            }
            celery.send(TASK);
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
