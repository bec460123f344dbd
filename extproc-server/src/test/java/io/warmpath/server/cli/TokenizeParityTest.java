package io.warmpath.server.cli;

import static io.warmpath.server.cli.TokenizeRun.JSON;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code tokenize} prints, against prompts recorded from a real vLLM and prompts rendered by transformers. */
class TokenizeParityTest {
    private static final String NOW = "2026-03-09T07:05:00Z";

    @Test
    void matchesEveryPromptRecordedFromVllm() throws IOException {
        Path recording = Assets.shared("fixtures/vllm/prompts.jsonl.gz");
        List<JsonNode> cases = read(new GZIPInputStream(Files.newInputStream(recording)));
        List<String> differences = new ArrayList<>();
        for (List<JsonNode> group : groupedBy("path", cases)) {
            // No template prints more of the time than the date.
            JsonNode first = group.get(0);
            differences.addAll(differences(group, "--path=" + text(first, "path"), "--now=" + text(first, "now")));
        }

        assertThat(cases).hasSizeGreaterThan(500);
        assertThat(String.join("\n", differences)).isEmpty();
    }

    @Test
    void matchesTransformersOnEveryTemplateEngineAndShape(@TempDir Path folder) throws Exception {
        Collection<List<JsonNode>> groups = groupedBy("engine", askOracle(folder));
        List<String> differences = new ArrayList<>();
        for (List<JsonNode> group : groups) {
            differences.addAll(differences(group, "--engine=" + text(group.get(0), "engine"), "--now=" + NOW));
            // An oracle that failed everywhere would agree with code that fails everywhere.
            assertThat(group.stream().filter(expected -> expected.has("text")).count())
                    .as("shapes that %s renders", text(group.get(0), "template"))
                    .isGreaterThanOrEqualTo(25);
        }

        assertThat(String.join("\n", differences)).isEmpty();
        try (Stream<Path> files = Files.list(Assets.shared("fixtures/chat-templates"))) {
            long templates =
                    files.filter(file -> file.toString().endsWith(".jinja")).count();
            assertThat(groups).isNotEmpty().hasSize(2 * (int) templates);
        }
    }

    private static List<JsonNode> askOracle(Path folder) throws IOException, InterruptedException {
        Path log = folder.resolve("oracle.log");
        Process oracle = new ProcessBuilder(
                        Assets.python().toString(),
                        "-B",
                        Assets.root()
                                .resolve("routing-logic/src/test/python/prompt_oracle.py")
                                .toString(),
                        Assets.tokenizer("smollm2").toString(),
                        Assets.shared("fixtures/chat-templates").toString(),
                        NOW)
                .redirectError(log.toFile())
                .start();
        List<JsonNode> cases = read(oracle.getInputStream());
        assertThat(oracle.waitFor()).as(Files.readString(log)).isZero();
        return cases;
    }

    /** Runs the cases of one template. A case's {@code request} is a body, or its exact spelling. */
    private static List<String> differences(List<JsonNode> cases, String option, String now) throws IOException {
        String template = text(cases.get(0), "template");
        String input = cases.stream()
                .map(expected -> expected.get("request"))
                .map(request -> request.isTextual() ? request.asText() : request.toString())
                .collect(joining("\n"));
        List<JsonNode> printed = TokenizeRun.of(
                        input,
                        "--tokenizer=" + Assets.tokenizer("smollm2"),
                        "--template=" + Assets.shared("fixtures/chat-templates/" + template + ".jinja"),
                        option,
                        now)
                .lines();
        assertThat(printed).hasSameSizeAs(cases);
        List<String> differences = new ArrayList<>();
        for (int i = 0; i < cases.size(); i++) {
            String difference = difference(printed.get(i), cases.get(i));
            if (!difference.isEmpty()) {
                differences.add(String.join(", ", template, option, text(cases.get(i), "name"), difference));
            }
        }
        return differences;
    }

    private static String difference(JsonNode printed, JsonNode expected) throws IOException {
        if (expected.has("error")) {
            return printed.has("error") ? "" : "should fail with " + expected.get("error");
        } else if (printed.has("error")) {
            return "failed with " + printed.get("error");
        }
        int at = Arrays.mismatch(
                text(printed, "text").toCharArray(), text(expected, "text").toCharArray());
        if (at >= 0) {
            return "gave " + around(text(printed, "text"), at) + " for " + around(text(expected, "text"), at);
        }
        return printed.get("token_ids").equals(expected.get("token_ids")) ? "" : "gave other ids";
    }

    private static String around(String text, int at) throws IOException {
        return JSON.writeValueAsString(text.substring(Math.max(0, at - 30), Math.min(text.length(), at + 50)));
    }

    private static Collection<List<JsonNode>> groupedBy(String field, List<JsonNode> cases) {
        return cases.stream()
                .collect(groupingBy(expected -> List.of(text(expected, "template"), text(expected, field))))
                .values();
    }

    private static String text(JsonNode node, String field) {
        return node.get(field).asText();
    }

    private static List<JsonNode> read(InputStream lines) throws IOException {
        try (lines) {
            return JSON.readerFor(JsonNode.class).<JsonNode>readValues(lines).readAll();
        }
    }
}
