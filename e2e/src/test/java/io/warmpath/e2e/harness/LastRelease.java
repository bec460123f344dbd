package io.warmpath.e2e.harness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.testing.Assets;
import java.nio.file.Files;
import java.nio.file.Path;

/** The jar of the latest release, which is built from the checkout's history once and then kept. */
public final class LastRelease {
    private static final int NO_HISTORY = 3;

    private LastRelease() {}

    /** Null if the history does not reach back to it. */
    public static Path jar() throws Exception {
        Path log = Jar.scratchFile(".log");
        Process build = new ProcessBuilder(
                        Assets.root().resolve("scripts/build-release.sh").toString(),
                        System.getProperty("warmpath.test.assets"))
                .redirectError(log.toFile())
                .start();
        String jar = new String(build.getInputStream().readAllBytes(), UTF_8).strip();
        assertThat(build.waitFor()).as(Files.readString(log)).isIn(0, NO_HISTORY);
        return build.exitValue() == 0 ? Path.of(jar) : null;
    }
}
