package io.warmpath.simulation.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RecordedEngineTest {
    /** The recorded vLLM had 80 blocks, of which it keeps one as a placeholder. */
    private static final EngineSpec RECORDED = EngineSpec.DEFAULT.withCache(32, 79);

    @Test
    void hitsTheCacheExactlyAsARealVllmDid() throws IOException {
        ObjectMapper json = new ObjectMapper();
        EngineModel engine = new EngineModel(RECORDED, 1);
        List<Integer> real = new ArrayList<>();
        List<Integer> modelled = new ArrayList<>();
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
            engine.submit(sequence);
            while (engine.hasWork()) {
                engine.startPass();
                engine.finishPass();
            }
            real.add(step.at("/usage/prompt_tokens_details/cached_tokens").intValue());
            modelled.add(sequence.cachedTokens());
        }

        assertThat(modelled).isNotEmpty().isEqualTo(real);
    }
}
