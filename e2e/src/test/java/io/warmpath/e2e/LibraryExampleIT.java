package io.warmpath.e2e;

import static io.warmpath.e2e.harness.Eventually.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Reply;
import io.warmpath.e2e.harness.ScriptedWorkers;
import io.warmpath.gateway.BodyMode;
import io.warmpath.testing.Assets;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Builds examples/library, runs it, and gives its policy to {@code replay} and {@code serve}. */
class LibraryExampleIT {
    private static final Path EXAMPLE = Assets.root().resolve("examples/library/src/main");

    @TempDir
    static Path folder;

    private static Path jar;

    @BeforeAll
    static void build() throws IOException {
        Path classes = folder.resolve("classes");
        List<String> javac = new ArrayList<>(List.of(
                "-Xlint:all,-path", "-Werror", "-proc:none", "-cp", Jar.built().toString(), "-d", classes.toString()));
        try (Stream<Path> sources = Files.list(EXAMPLE.resolve("java/example"))) {
            sources.forEach(source -> javac.add(source.toString()));
        }
        run("javac", javac.toArray(String[]::new));
        jar = folder.resolve("example.jar");
        run(
                "jar",
                "cf",
                jar.toString(),
                "-C",
                classes.toString(),
                ".",
                "-C",
                EXAMPLE.resolve("resources").toString(),
                ".");
    }

    private static void run(String tool, String... arguments) {
        assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, arguments))
                .as(tool)
                .isZero();
    }

    private static String runMain(String... classAndArguments) throws Exception {
        List<String> command =
                new ArrayList<>(List.of(Jar.jdkTool("java"), "-cp", jar + File.pathSeparator + Jar.built()));
        command.addAll(List.of(classAndArguments));
        Jar.Result result = Jar.finish(new ProcessBuilder(command));
        assertThat(result.status()).as(result.err()).isZero();
        return result.out();
    }

    @Test
    void usesOnlyTheApi() {
        assertThat(new ClassFileImporter()
                        .importPath(folder.resolve("classes")).stream()
                                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                                .map(dependency -> dependency.getTargetClass().getPackageName())
                                .filter(name -> name.startsWith("io.warmpath")))
                .containsOnly("io.warmpath.api");
    }

    @Test
    void followsEventsAndTokenizes() throws Exception {
        assertThat(runMain("example.FollowEvents")).isEqualToNormalizingNewlines("""
                both hold a prefix: ROUTE, 10.0.0.2:8000 holds 32 tokens
                the second evicts it: ROUTE, 10.0.0.1:8000 holds 16 tokens
                both fail: REFUSE, no_healthy_worker
                """);
        assertThat(runMain("example.TwoRequests", Assets.tokenizer("smollm2").toString()))
                .containsSubsequence("reason load", "reason prefix");
    }

    @Test
    void replayComparesItsPolicy() throws Exception {
        Path json = folder.resolve("replay.json");

        Jar.Result result = Jar.run(
                "replay",
                "hot-prefix",
                "--workers=2",
                "--policy=longest-prefix,round-robin",
                "--policy-jar=" + jar,
                "--json=" + json);

        assertThat(result.status()).as(result.err()).isZero();
        assertThat(new ObjectMapper().readTree(json.toFile()).path("policies").fieldNames())
                .toIterable()
                .containsExactly("longest-prefix", "round-robin");
    }

    @Test
    void aJarThatIsMissingOrAPolicyThatIsNotLoadedIsNamed() throws Exception {
        Jar.Result missing = Jar.run("replay", "agents", "--policy-jar=" + folder.resolve("absent.jar"));
        Jar.Result notAJar =
                Jar.run("replay", "agents", "--policy-jar=" + EXAMPLE.resolve("java/example/LongestPrefix.java"));
        Jar.Result unloaded = Jar.run("replay", "agents", "--policy=longest-prefix");

        assertThat(List.of(missing, notAJar, unloaded))
                .allMatch(result -> result.status() == 2 && !result.err().contains("\tat "));
        assertThat(missing.err()).contains("absent.jar does not exist");
        assertThat(notAJar.err()).contains("LongestPrefix.java is not a jar");
        assertThat(unloaded.err()).contains("--policy: expected one of warmpath,");
    }

    /** The built-in policies break ties at random, and this one takes the first worker. */
    @Test
    void serveObeysItsPolicyAlsoAfterAReload() throws Exception {
        try (ScriptedWorkers workers = new ScriptedWorkers(4);
                Deployment deployment = new Deployment.Setup("workers:\n" + workers.entries())
                        .routing("policy: longest-prefix")
                        .flags("--policy-jar=" + jar)
                        .start()) {
            deployment.awaitUsable(workers.names());
            deployment.rewrite("workers:\n" + workers.entries() + "observe: {log_decisions: true}\n");
            eventually(() -> assertThat(deployment.server().log()).contains("Reloaded the configuration"));

            for (int i = 0; i < 8; i++) {
                Reply reply = deployment.client(BodyMode.BUFFERED).post(Client.UNKNOWN_API, "{}");
                assertThat(reply.ok().worker()).isEqualTo(workers.names().get(0));
                deployment.server().awaitIdle();
            }
        }
    }
}
