package io.warmpath.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.prompt.PromptEncoder;
import io.warmpath.simulation.worker.SimulatedWorker;
import io.warmpath.simulation.worker.WorkerOptions;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckCommandTest {
    private final StringWriter printed = new StringWriter();

    @TempDir
    Path folder;

    private int check(Object... arguments) {
        PrintWriter out = new PrintWriter(printed, true);
        return Main.commandLine()
                .setOut(out)
                .setErr(out)
                .execute(Stream.concat(Stream.of("check"), Stream.of(arguments).map(String::valueOf))
                        .toArray(String[]::new));
    }

    private static SimulatedWorker worker(Path template) throws IOException {
        Path tokenizer = Assets.tokenizer("smollm2");
        return SimulatedWorker.start(
                WorkerOptions.of("m", PromptEncoder.load(tokenizer, template)).withRoot(tokenizer.toString()));
    }

    @Test
    void aSoundWorkerPassesEveryProbe() throws IOException {
        try (SimulatedWorker worker = worker(null)) {
            assertThat(check(
                            "--workers",
                            worker.name(),
                            "--kv-events-port",
                            worker.eventPort(),
                            "--kv-replay-port",
                            worker.replayPort()))
                    .isZero();
        }
        assertThat(printed.toString().lines().filter(line -> line.startsWith("  ok ")))
                .hasSize(6);
    }

    @Test
    void eachFaultComesWithItsFix() throws IOException {
        Path template = Files.writeString(folder.resolve("t.jinja"), "{{ messages[0].content }}");
        try (SimulatedWorker worker = worker(template)) {
            // The two sockets are swapped, so neither answers as it should.
            assertThat(check(
                            "--workers",
                            worker.name(),
                            "--kv-events-port",
                            worker.replayPort(),
                            "--kv-replay-port",
                            worker.eventPort()))
                    .isEqualTo(1);
        }
        assertThat(printed.toString())
                .containsPattern("FAULT +events .*--kv-events-config")
                .containsPattern("FAULT +replay .*replay_endpoint")
                .containsPattern("FAULT +tokens +for a chat, .* position 0 .*--chat-template");
    }

    @Test
    void aStoppedWorkerIsAFault() throws IOException {
        SimulatedWorker worker = worker(null);
        worker.close();

        assertThat(check("--workers", worker.name())).isEqualTo(1);
        assertThat(printed.toString()).containsPattern("FAULT +health +no connection");
    }

    @Test
    void aFileIsValidatedWithTheFilesThatItNames() throws IOException {
        Path config =
                Files.writeString(folder.resolve("w.yaml"), "workers: [127.0.0.1:1]\nmodels: {m: {template: t.jinja}}");
        Files.writeString(folder.resolve("t.jinja"), "{{ messages }}");
        assertThat(check("--config", config)).isZero();

        Files.writeString(folder.resolve("t.jinja"), "{% for %}");
        assertThat(check("--config", config)).isEqualTo(2);
        assertThat(printed.toString()).contains("t.jinja: invalid chat template");
    }
}
