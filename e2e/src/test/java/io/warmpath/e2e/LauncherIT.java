package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Loopback;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The JVM that {@code bin/warmpath} starts, and what plain {@code java -jar} must do without it. */
class LauncherIT {
    private static final Path LAUNCHER = Path.of(System.getProperty("warmpath.root"), "bin", "warmpath");

    @Test
    void aSmallHeapOrMachineGetsTheSerialCollectorAndALargeOneDoesNot() throws Exception {
        String forLargeHeaps = Runtime.version().feature() >= 25 ? "-XX:+UseZGC" : "-XX:+UseG1GC";

        assertThat(flagsWith("JAVA_OPTS", "-Xmx1g -XX:ActiveProcessorCount=64"))
                .contains("-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError");
        assertThat(flagsWith("JAVA_OPTS", "-Xmx2100m\n-XX:ActiveProcessorCount=2"))
                .contains(forLargeHeaps);
        assertThat(flagsWith("JAVA_OPTS", "-XX:MaxRAM=32g -XX:ActiveProcessorCount=4"))
                .contains(forLargeHeaps);
        assertThat(flagsWith("JAVA_OPTS", "-XX:MaxRAM=32g -XX:ActiveProcessorCount=2"))
                .contains("-XX:+UseSerialGC");
    }

    @Test
    void zgcClaimsOnlyAHeapThatTheUserSized() throws Exception {
        assumeTrue(Runtime.version().feature() >= 25, "the launcher chooses ZGC from Java 25");
        assertThat(flagsWith("JAVA_OPTS", "-Xmx2100m"))
                .contains("-XX:+AlwaysPreTouch", "-XX:MinHeapSize=" + (2100L << 20));
        assertThat(flagsWith("JAVA_OPTS", "-Xmx8g -Xms64m")).doesNotContain("-XX:+AlwaysPreTouch");
        assertThat(flagsWith("JAVA_OPTS", "-XX:MaxRAM=32g -XX:ActiveProcessorCount=4"))
                .doesNotContain("-XX:+AlwaysPreTouch");
    }

    @Test
    void theUsersFlagsWinFromAnyVariable() throws Exception {
        for (String variable : List.of("JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")) {
            assertThat(flagsWith(variable, "-Xmx1g -XX:+UseParallelGC -XX:MaxInlineLevel=9"))
                    .contains("-XX:+UseParallelGC", "-XX:MaxInlineLevel=9", "-XX:FreqInlineSize=120")
                    .doesNotContain("-XX:+UseSerialGC");
        }
    }

    @Test
    void aFlagThatJavaRefusesIsNamed() throws Exception {
        Jar.Result result = Jar.finish(launch(Map.of("JAVA_OPTS", "-XX:+UseNoSuchThing"), "serve", "--version"));

        assertThat(result.status()).isEqualTo(1);
        assertThat(result.err()).contains("Java does not start", "UseNoSuchThing");
    }

    @Test
    void theServerHearsASignalSentToTheLauncher() throws Exception {
        Path log = Jar.scratchFile(".log");
        Process server = launch(Map.of(), "serve", "--config", config().toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            eventually(() -> assertThat(log).content().contains("Ready"));

            server.destroy();

            assertThat(server.waitFor()).isZero();
            assertThat(log).content().contains("Draining");
        } finally {
            server.destroyForcibly();
        }
    }

    /** The tokenizer is loaded by a background thread, and does not fit. */
    @Test
    void thePlainJarExitsWhenItRunsOutOfMemory() throws Exception {
        Path tokenizer = Jar.scratchFolder();
        try (var json = Files.newBufferedWriter(tokenizer.resolve("tokenizer.json"))) {
            json.write("{\"model\":{\"type\":\"BPE\",\"merges\":[],\"vocab\":{\"a\":0");
            for (int id = 1; id < 1_000_000; id++) {
                json.write(",\"t" + id + "\":" + id);
            }
            json.write("}}}");
        }

        Jar.Result result = Jar.finish(Jar.command(
                Jar.built(),
                List.of("-Xmx64m"),
                "serve",
                "--config",
                config().toString(),
                "--tokenizer",
                tokenizer.toString()));

        assertThat(result.err()).contains("Terminating due to java.lang.OutOfMemoryError");
        assertThat(result.status()).isEqualTo(3);
    }

    private static Path config() throws Exception {
        return Files.writeString(Jar.scratchFile(".yaml"), """
                workers: ['%s']
                server: {port: %d, health_port: %d, metrics_port: %d, drain_seconds: 1}
                """.formatted(
                        Loopback.name(Loopback.free()),
                        Loopback.free().getPort(),
                        Loopback.free().getPort(),
                        Loopback.free().getPort()));
    }

    private static List<String> flagsWith(String variable, String flags) throws Exception {
        Map<String, String> environment = Map.of(variable, flags + " -XX:+PrintCommandLineFlags");
        String printed =
                Jar.finish(launch(environment, "serve", "--version")).ok().out();
        assertThat(printed).doesNotContain("[warning]");
        return List.of(printed.split("\\s+"));
    }

    private static ProcessBuilder launch(Map<String, String> environment, String... arguments) {
        ProcessBuilder command = new ProcessBuilder(LAUNCHER.toString());
        command.command().addAll(List.of(arguments));
        command.environment().keySet().removeAll(Set.of("JAVA_OPTS", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        command.environment().put("HF_HUB_OFFLINE", "1");
        command.environment().putAll(environment);
        return command;
    }
}
