package io.warmpath.e2e.harness;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** The classes that a demo loads, archived once for each jar and JDK. With it, the hundreds of JVMs of a build start sooner. */
public final class ClassArchive {
    private static Path archive;

    private ClassArchive() {}

    public static synchronized String flag() {
        try {
            if (archive == null) {
                archive = make();
            }
            return "-XX:SharedArchiveFile=" + archive;
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Path make() throws IOException, InterruptedException {
        Path folder = Files.createDirectories(Path.of("target")).toAbsolutePath();
        Path file = folder.resolve("classes-" + Runtime.version().feature() + "-"
                + Files.getLastModifiedTime(Jar.built()).toMillis() + ".jsa");
        // Test classes run in several processes.
        try (FileChannel lock =
                FileChannel.open(folder.resolve("classes.lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            lock.lock();
            if (!Files.exists(file)) {
                Jar.finish(new ProcessBuilder(
                                Jar.jdkTool("java"),
                                "-XX:TieredStopAtLevel=1",
                                "-XX:ArchiveClassesAtExit=" + file,
                                "-Xlog:disable",
                                "-jar",
                                Jar.built().toString(),
                                "demo",
                                "--seconds=1",
                                "--tokenizer=" + Workers.tokenizer()))
                        .ok();
            }
        }
        return file;
    }
}
