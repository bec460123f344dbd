package io.warmpath.prompt.tokenizer;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/**
 * Loads the Hugging Face library that DJL's jar carries.
 *
 * <p>DJL's own loader probes for CUDA, writes to the home folder and may download, and its tokenizer class queries
 * cloud metadata and sends telemetry. We call neither, and the build leaves out the jar that holds that code.
 */
final class NativeLibrary {
    private static final List<String> WINDOWS_FILES =
            List.of("libwinpthread-1.dll", "libgcc_s_seh-1.dll", "libstdc++-6.dll", "tokenizers.dll");

    @GuardedBy("NativeLibrary.class")
    private static boolean loaded;

    private NativeLibrary() {}

    static synchronized void load() throws IOException {
        if (loaded) {
            return;
        }
        // DJL's own switches, for a program that embeds us and brings the rest of DJL along.
        System.setProperty("ai.djl.offline", "true");
        System.setProperty("OPT_OUT_TRACKING", "true");

        String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        String system = os.startsWith("windows") ? "win" : os.startsWith("mac") ? "osx" : os;
        String platform = system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
        for (String name : system.equals("win") ? WINDOWS_FILES : List.of(System.mapLibraryName("tokenizers"))) {
            try (InputStream in = NativeLibrary.class.getResourceAsStream("/native/lib/" + platform + "/cpu/" + name)) {
                if (in == null) {
                    throw new IOException("it needs the native tokenizer library, which is not built for " + platform);
                }
                unpackAndLoad(in, name);
            }
        }
        loaded = true;
    }

    private static void unpackAndLoad(InputStream library, String name) throws IOException {
        try {
            Path folder = Files.createTempDirectory("warmpath-tokenizers");
            Path file = folder.resolve(name);
            try {
                Files.copy(library, file);
                System.load(file.toAbsolutePath().toString());
            } finally {
                // Only Windows refuses to delete a loaded library.
                if (file.toFile().delete()) {
                    Files.delete(folder);
                }
            }
        } catch (IOException | UnsatisfiedLinkError e) {
            throw new IOException(
                    "it needs the native tokenizer library, which could not be loaded from "
                            + System.getProperty("java.io.tmpdir") + " (" + e + "). It needs glibc 2.34 on Linux, and a"
                            + " folder that is writable and allows execution: name one with -Djava.io.tmpdir",
                    e);
        }
    }
}
