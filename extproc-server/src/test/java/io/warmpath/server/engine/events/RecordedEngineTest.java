package io.warmpath.server.engine.events;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Feeds recordings of real engines to the index, which must predict the cached tokens that they reported. */
class RecordedEngineTest extends WorkerFixture {
    @Test
    void vllmCompletions() throws IOException {
        assertPredicts(Assets.shared("fixtures/vllm/events.jsonl"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"dense", "window-128", "window-1024", "mamba"})
    void vllmsSchedulerOnHybridModels(String layout) throws IOException {
        assertPredictsScheduler(Assets.shared("fixtures/vllm/hybrid.jsonl.gz"), layout);
    }

    /** Recorded by {@code e2e/real-engines/record_hybrid.py}. */
    @ParameterizedTest
    @ValueSource(strings = {"smaller-window-blocks", "larger-window-blocks", "much-smaller-window-blocks"})
    void vllmsSchedulerOnGroupsOfUnequalBlocks(String layout) throws IOException {
        assertPredictsScheduler(
                Assets.root().resolve("extproc-server/src/test/resources/vllm-unequal-blocks.jsonl.gz"), layout);
    }

    private void assertPredictsScheduler(Path recording, String layout) throws IOException {
        BatchDecoder decoder = new BatchDecoder("recorded", blocks, counters);
        List<Integer> predicted = new ArrayList<>();
        List<Integer> reported = new ArrayList<>();
        for (JsonNode step : steps(recording)) {
            if (step.path("layout").asText().equals(layout)) {
                predicted.add(predict(step));
                reported.add(step.path("cached_tokens").asInt());
                step.path("batches")
                        .forEach(batch -> decoder.apply(Base64.getDecoder().decode(batch.asText())));
            }
        }
        assertThat(predicted).hasSize(40).isEqualTo(reported).anyMatch(tokens -> tokens > 0);
    }

    /** Recorded by the real-engines profile. */
    @Test
    void vllmInFourApisAcrossEvictionsAndARestart() throws IOException {
        assertPredicts(Assets.root().resolve("extproc-server/src/test/resources/vllm-restart-events.jsonl.gz"));
    }

    /**
     * Each line is a step: a completion {@code request} of token ids with its {@code usage}, and the {@code messages}
     * that followed, as hex frames. A step without a request is a cache reset or a restart. Those are announced only
     * with the next request's events, so that request cannot be predicted.
     */
    private void assertPredicts(Path recording) throws IOException {
        Sequencer sequencer = new Sequencer("recorded", blocks, false, counters);
        List<String> predicted = new ArrayList<>();
        List<String> reported = new ArrayList<>();
        boolean predictable = true;
        for (JsonNode step : steps(recording)) {
            if (step.has("request") && predictable) {
                String name = step.path("name").asText();
                predicted.add(name + ": " + predict(step.get("request")));
                reported.add(name + ": "
                        + step.at("/usage/prompt_tokens_details/cached_tokens").asInt());
            }
            predictable = step.has("request");
            publish(step, sequencer);
        }
        assertThat(predicted).isEqualTo(reported).anyMatch(step -> !step.endsWith(": 0"));
        assertThat(List.of(counters.undecodable, counters.orphanStores, counters.gaps))
                .allMatch(count -> count.get() == 0);
    }

    private int predict(JsonNode request) {
        int blockSize = Math.max(1, blocks.blockSize());
        int[] ids =
                request.get("prompt").valueStream().mapToInt(JsonNode::asInt).toArray();
        String salt = request.path("cache_salt").textValue();
        // The last token is always computed.
        long[] prompt = keys.ofTokens(ids, ids.length - 1, blockSize, null, salt);
        return blockSize * blocks.usableBlocks(prompt, match(prompt), blocks.hitRule());
    }

    static void publish(JsonNode step, Sequencer sequencer) {
        for (JsonNode message : step.path("messages")) {
            sequencer.live(Batch.ofFrames(message.valueStream()
                    .map(frame -> HexFormat.of().parseHex(frame.asText()))
                    .toList()));
        }
    }

    static List<JsonNode> steps(Path recording) throws IOException {
        try (InputStream file = Files.newInputStream(recording);
                InputStream in = recording.toString().endsWith(".gz") ? new GZIPInputStream(file) : file) {
            return new ObjectMapper()
                    .readerFor(JsonNode.class)
                    .<JsonNode>readValues(in)
                    .readAll();
        }
    }
}
