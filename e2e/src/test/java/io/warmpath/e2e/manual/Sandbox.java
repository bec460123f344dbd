package io.warmpath.e2e.manual;

import static java.util.stream.Collectors.joining;

import io.warmpath.e2e.harness.ClassArchive;
import io.warmpath.e2e.harness.Envoy;
import io.warmpath.e2e.harness.Jar;
import io.warmpath.e2e.harness.Workers;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/**
 * The machine that the manual assumes: {@code warmpath} and {@code envoy} installed, the default ports free, and the
 * {@link ExampleFleet} in reach. Each script gets Linux namespaces of its own, so it reaches no real host, and its
 * background processes end with it.
 */
final class Sandbox {
    private static final List<String> IN_OWN_NAMESPACES = List.of(
            "unshare",
            "--user",
            "--map-root-user",
            "--net",
            "--pid",
            "--mount-proc",
            "--kill-child",
            "sh",
            "-c",
            "ip link set lo up && ip address add 10.0.0.1/24 dev lo && exec \"$@\"",
            "sh");
    // Process ids repeat between namespaces, and the JVM would name a file in /tmp after its id.
    private static final String NO_PERF_DATA = "-XX:-UsePerfData";

    private final Path programs = Jar.scratchFolder();
    private final Path hubCache = Jar.scratchFolder();

    Sandbox() throws IOException, InterruptedException {
        install("warmpath", Jar.command(Jar.built(), List.of(NO_PERF_DATA)).command());
        // Hot restart uses shared memory, which any other Envoy on this machine would see.
        install("envoy", List.of(Envoy.binary().toString(), "--disable-hot-restart"));
        cacheTokenizer();
    }

    /** Succeeds where this user may make the namespaces, and otherwise says why not. */
    static Jar.Result probe() throws IOException, InterruptedException {
        // Through env, a missing unshare is a status and not an exception.
        List<String> command = new ArrayList<>(List.of("env"));
        command.addAll(IN_OWN_NAMESPACES);
        command.add("true");
        return Jar.finish(new ProcessBuilder(command));
    }

    /** Runs the script in an empty folder. */
    Jar.Result run(String script) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(IN_OWN_NAMESPACES);
        command.addAll(List.of(
                Jar.jdkTool("java"),
                "-XX:TieredStopAtLevel=1",
                NO_PERF_DATA,
                ClassArchive.flag(),
                "-Xlog:disable",
                "-cp",
                // The archive applies only to a class path that begins with the jar.
                Jar.built()
                        + File.pathSeparator
                        + Path.of("target", "test-classes").toAbsolutePath(),
                ExampleFleet.class.getName(),
                Workers.tokenizer().toString(),
                Files.writeString(Jar.scratchFile(".sh"), script).toString()));
        ProcessBuilder process =
                new ProcessBuilder(command).directory(Jar.scratchFolder().toFile());
        process.environment().put("PATH", programs + File.pathSeparator + System.getenv("PATH"));
        process.environment().put("HF_HUB_OFFLINE", "1");
        process.environment().put("HF_HUB_CACHE", hubCache.toString());
        return Jar.finish(process);
    }

    private void install(String name, List<String> command) throws IOException {
        String words = command.stream()
                .map(word -> "'" + word.replace("'", "'\\''") + "'")
                .collect(joining(" "));
        Path program = Files.writeString(programs.resolve(name), "#!/bin/sh\nexec " + words + " \"$@\"\n");
        Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    /** Lays the tokenizer out as Hugging Face's own tools do, so that an example can give the model's name. */
    private void cacheTokenizer() throws IOException {
        String commit = "0".repeat(40);
        Path model = hubCache.resolve("models--" + ExampleFleet.MODEL.replace("/", "--"));
        Files.writeString(Files.createDirectories(model.resolve("refs")).resolve("main"), commit);
        Files.createSymbolicLink(
                Files.createDirectories(model.resolve("snapshots")).resolve(commit), Workers.tokenizer());
    }
}
