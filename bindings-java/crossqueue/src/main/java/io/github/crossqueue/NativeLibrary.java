package io.github.crossqueue;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Finds and loads the native library: from a path that the user gave, or else from the jar. */
final class NativeLibrary {
    static final String PATH_PROPERTY = "crossqueue.library.path";
    static final String FOLDER_PROPERTY = "crossqueue.library.tmpdir";
    private static final String FILE_NAME = System.mapLibraryName("crossqueue_jni");

    private static volatile boolean loaded;

    private NativeLibrary() {}

    /** Not a static initializer, whose failure would give every later call a bare NoClassDefFoundError. */
    static void ensureLoaded() {
        if (!loaded) {
            load();
        }
    }

    private static synchronized void load() {
        if (loaded) {
            return;
        }
        String path = System.getProperty(PATH_PROPERTY);
        if (path == null) {
            loadBundled();
        } else {
            loadGiven(Path.of(path).toAbsolutePath());
        }
        loaded = true;
    }

    private static void loadGiven(Path path) {
        Path file = Files.isDirectory(path) ? path.resolve(FILE_NAME) : path;
        try {
            System.load(file.toString());
            Native.speaksLayout3();
        } catch (UnsatisfiedLinkError e) {
            throw failure(
                    "cannot load " + file + "; set " + PATH_PROPERTY + " to a build of " + FILE_NAME
                            + " for this version and platform, or unset it to use the jar's own",
                    e);
        }
    }

    private static void loadBundled() {
        String name = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        String os = name.startsWith("mac") ? "macos" : name.startsWith("windows") ? "windows" : name;
        String platform = os + "-" + System.getProperty("os.arch");
        Path folder = Path.of(System.getProperty(FOLDER_PROPERTY, System.getProperty("java.io.tmpdir")));
        Throwable firstFailure = null;
        // Trying both is surer than guessing the libc from the files that are present.
        for (String candidate : List.of(platform, platform + "-musl")) {
            URL resource = NativeLibrary.class.getResource("native/" + candidate + "/" + FILE_NAME);
            try {
                if (resource != null) {
                    extractAndLoad(resource, folder);
                    return;
                }
            } catch (IOException | UnsatisfiedLinkError e) {
                firstFailure = firstFailure == null ? e : firstFailure;
            }
        }
        String ownBuild = "set " + PATH_PROPERTY + " to your own build of " + FILE_NAME;
        throw failure(
                firstFailure == null
                        ? "this jar has no native library for " + platform + "; " + ownBuild
                        : "cannot unpack and load the native library in " + folder + "; set " + FOLDER_PROPERTY
                                + " to a folder that is writable and not mounted noexec, or " + ownBuild,
                firstFailure);
    }

    /** Each class loader needs a file of its own, so the name is unique. */
    private static void extractAndLoad(URL resource, Path folder) throws IOException {
        URLConnection connection = resource.openConnection();
        // A cached connection keeps the jar open after its class loader is gone.
        connection.setUseCaches(false);
        File file = Files.createTempFile(Files.createDirectories(folder), null, "-" + FILE_NAME)
                .toFile();
        try {
            try (InputStream in = connection.getInputStream();
                    var out = Files.newOutputStream(file.toPath())) {
                in.transferTo(out);
            }
            System.load(file.getAbsolutePath());
        } finally {
            // Windows cannot delete a library that is loaded.
            if (!file.delete()) {
                file.deleteOnExit();
            }
        }
    }

    private static ConfigurationException failure(String message, @Nullable Throwable cause) {
        return new ConfigurationException(message, Outcome.NOT_STORED, null, cause);
    }
}
