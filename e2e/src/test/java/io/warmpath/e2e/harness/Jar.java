package io.warmpath.e2e.harness;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Runs the built jar as a user would. */
public final class Jar {
    public record Result(int status, String out, String err) {
        public Result ok() {
            assertThat(status).as("%s%s", out, err).isZero();
            return this;
        }
    }

    private Jar() {}

    public static Path built() {
        return Path.of(System.getProperty("warmpath.jar"));
    }

    public static Result run(String... arguments) throws IOException, InterruptedException {
        return run(built(), arguments);
    }

    public static Result run(Path jar, String... arguments) throws IOException, InterruptedException {
        return finish(command(jar, List.of(), arguments));
    }

    public static Result run(Map<String, String> environment, String... arguments)
            throws IOException, InterruptedException {
        ProcessBuilder command = command(built(), List.of(), arguments);
        command.environment().putAll(environment);
        return finish(command);
    }

    public static ProcessBuilder command(Path jar, List<String> jvmFlags, String... arguments) {
        List<String> command = new ArrayList<>(List.of(jdkTool("java")));
        // Only a benchmark runs long enough to repay the optimising compiler.
        if (Boolean.getBoolean("warmpath.optimise")) {
            command.add("@" + Path.of(System.getProperty("warmpath.root"), "benchmarks", "jvm-flags"));
        } else {
            // The last release reads the property, and would otherwise start a second JVM.
            command.addAll(List.of("-XX:TieredStopAtLevel=1", "-Dwarmpath.jvm-defaults=false"));
            if (jar.equals(built())) {
                command.addAll(List.of(ClassArchive.flag(), "-Xlog:disable"));
            }
        }
        command.addAll(jvmFlags);
        command.addAll(List.of("-jar", jar.toString()));
        command.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().put("HF_HUB_OFFLINE", "1");
        // The JVM announces these on stderr, which tests read.
        builder.environment().keySet().removeAll(Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"));
        return builder;
    }

    public static String jdkTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    public static Result finish(ProcessBuilder command) throws IOException, InterruptedException {
        Path out = scratchFile(".out");
        Path err = scratchFile(".err");
        Process process =
                command.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
        try {
            assertThat(process.waitFor(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .as("%s ends", command.command())
                    .isTrue();
            return new Result(process.exitValue(), Files.readString(out), Files.readString(err));
        } finally {
            process.destroyForcibly();
        }
    }

    public static Path scratchFolder() throws IOException {
        Path place = scratchFile("");
        Files.delete(place);
        return Files.createDirectory(place);
    }

    /** A new file under {@code target}, where it can be read after a failure. */
    public static Path scratchFile(String suffix) throws IOException {
        return Files.createTempFile(Files.createDirectories(Path.of("target", "scratch")), "warmpath-", suffix)
                .toAbsolutePath();
    }
}
