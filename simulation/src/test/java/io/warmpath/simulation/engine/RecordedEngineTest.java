package io.warmpath.simulation.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;

class RecordedEngineTest {
    /** The recorded vLLM had 80 blocks, of which it keeps one as a placeholder. */
    private static final EngineSpec RECORDED = EngineSpec.DEFAULT.withCache(32, 79);

    /** Likewise the 200 blocks in {@code e2e/real-engines/record_dense.py}. */
    private static final EngineSpec RECORDED_SCHEDULER = EngineSpec.DEFAULT.withCache(16, 199);

    private final ObjectMapper json = new ObjectMapper();
    private final List<Integer> real = new ArrayList<>();
    private final List<Integer> modelled = new ArrayList<>();

    @Test
    void hitsTheCacheExactlyAsVllmsSchedulerDid() throws IOException {
        EngineModel engine = new EngineModel(RECORDED_SCHEDULER, 1);
        try (InputStream lines =
                new GZIPInputStream(RecordedEngineTest.class.getResourceAsStream("/vllm-dense-hits.jsonl.gz"))) {
            for (JsonNode step :
                    json.readerFor(JsonNode.class).<JsonNode>readValues(lines).readAll()) {
                Sequence sequence = new Sequence(
                        json.treeToValue(step.get("prompt"), int[].class),
                        json.treeToValue(step.get("output"), int[].class),
                        null,
                        unused -> {});
                real.add(step.get("cached_tokens").intValue());
                modelled.add(cachedTokens(engine, sequence));
            }
        }

        assertThat(modelled).isEqualTo(real).anyMatch(tokens -> tokens > 0);
    }

    @Test
    void hitsTheCacheExactlyAsARealVllmDid() throws IOException {
        EngineModel engine = new EngineModel(RECORDED, 1);
        for (String line : Files.readAllLines(Assets.shared("fixtures/vllm/events.jsonl"))) {
            JsonNode step = json.readTree(line);
            if (!step.has("request")) {
                engine = new EngineModel(RECORDED, 1);
                continue;
            }
            Sequence sequence = new Sequence(
                    json.treeToValue(step.at("/request/prompt"), int[].class),
                    new int[step.at("/usage/completion_tokens").intValue()],
                    step.at("/request/cache_salt").textValue(),
                    unused -> {});
            real.add(step.at("/usage/prompt_tokens_details/cached_tokens").intValue());
            modelled.add(cachedTokens(engine, sequence));
        }

        assertThat(modelled).isNotEmpty().isEqualTo(real);
    }

    private static int cachedTokens(EngineModel engine, Sequence sequence) {
        engine.submit(sequence);
        while (engine.hasWork()) {
            engine.startPass();
            engine.finishPass();
        }
        return sequence.cachedTokens();
    }
}
