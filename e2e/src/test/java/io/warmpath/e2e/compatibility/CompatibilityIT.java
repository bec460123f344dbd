package io.warmpath.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.collect.Sets;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.LastRelease;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Asks the last release's jar and this build's the same questions, and fails if an answer has lost something. */
class CompatibilityIT {

    private static Path release;

    @BeforeAll
    @Timeout(value = 15, unit = TimeUnit.MINUTES)
    static void buildRelease() throws Exception {
        release = LastRelease.jar();
    }

    /** For each test, since Maven does not count those that a class skips as a whole. */
    @BeforeEach
    void requireRelease() {
        assumeTrue(release != null, "the last release is not in this checkout's history");
    }

    @Test
    void theJavaApiIsKept() throws Exception {
        assertThat(JavaApi.incompatibleChanges(release, Jar.built()))
                .as("changes to io.warmpath.api that break its users")
                .isEmpty();
    }

    @Test
    void commandsAndFlagsAreKept() throws Exception {
        try (LoadedJar before = new LoadedJar(release);
                LoadedJar now = new LoadedJar(Jar.built())) {
            assertKept(before.commandsAndFlags(), now.commandsAndFlags());
        }
    }

    @Test
    void configurationKeysAreKept() throws Exception {
        try (LoadedJar before = new LoadedJar(release);
                LoadedJar now = new LoadedJar(Jar.built())) {
            assertThat(ConfigKeys.unansweredProbes(before))
                    .as("probes that reach no section of the release")
                    .isEmpty();
            assertKept(ConfigKeys.of(before), ConfigKeys.of(now));
        }
    }

    @Test
    void metricsHeadersAndRoutesAreKept() throws Exception {
        assertKept(ServedNames.of(release), ServedNames.of(Jar.built()));
    }

    private static void assertKept(Set<String> released, Set<String> built) throws Exception {
        Files.write(Jar.scratchFile("-released.txt"), released);
        assertThat(released).isNotEmpty();
        assertThat(Sets.difference(released, built))
                .as("removed since the last release")
                .isEmpty();
    }
}
