package io.warmpath.server.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Smoke tests. They assert nothing about speed. */
class SelectionBenchCommandTest {
    @TempDir
    static Path folder;

    private static JsonNode run(Path corpus, String flags) throws IOException {
        StringWriter out = new StringWriter();
        String[] arguments =
                ("bench selection --workers=80 --warm-up=0 --seconds=2 --corpus=" + corpus + " " + flags).split(" ");
        assertThat(Main.commandLine().setOut(new PrintWriter(out)).execute(arguments))
                .isZero();
        return new ObjectMapper().readTree(out.toString());
    }

    @Test
    void aGeneratedCorpusIsSavedAndItsTurnsHit() throws IOException {
        Path corpus = folder.resolve("agents.jsonl");

        JsonNode result = run(corpus, "--rate=0 --lanes=20");

        assertThat(result.get("mode").asText()).isEqualTo("saturation");
        assertThat(result.get("cached_percent").asDouble()).isBetween(30.0, 99.0);
        assertThat(result.get("peak_index_backlog").asLong()).isPositive();
        assertThat(Files.readAllLines(corpus)).hasSizeGreaterThan(100_000);
    }

    @Test
    void aTraceRunsThroughClassesThatReject() throws IOException {
        Path trace = Files.writeString(
                folder.resolve("trace.jsonl"),
                "{\"timestamp\":0,\"input_length\":1000,\"output_length\":50,\"hash_ids\":[1,2]}\n");
        Path classes = Files.writeString(folder.resolve("classes.yaml"), """
                default_policy_class: full
                policy_classes: [{name: full, quantum: 1000, decode_busy_threshold_frac: 0, request_queue_limit_per_worker: 1}]
                """);

        JsonNode result = run(trace, "--rate=1000 --lanes=400 --policy-classes=" + classes);

        assertThat(result.get("rejected").asLong()).isPositive();
        assertThat(result.get("peak_waiters").asLong()).isBetween(1L, 80L);
        assertThat(result.get("cached_percent").asDouble())
                .as("between copies of a play")
                .isZero();
    }
}
