package io.warmpath.server.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.engine.registry.Engines;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collection;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ModelFamilyTest {
    @Test
    void theManualHasTheTableThatCheckPrintsFrom() throws IOException {
        Stream<Collection<String>> rows = Stream.concat(
                Stream.of(ModelFamily.ALL.get(0).cells().keySet()),
                ModelFamily.ALL.stream().map(family -> family.cells().values()));
        assertThat(Files.readAllLines(Assets.root().resolve("docs/reference/model-families.md")))
                .filteredOn(line -> line.startsWith("| "))
                .startsWith(
                        rows.map(row -> "| " + String.join(" | ", row) + " |").toArray(String[]::new));
    }

    @ParameterizedTest
    @CsvSource({
        "LlamaForCausalLM, Llama 3",
        "Llama4ForConditionalGeneration, Llama 4",
        "Qwen3MoeForCausalLM, Qwen2.5",
        "Qwen3VLMoeForConditionalGeneration, Qwen-VL",
        "Qwen3_5MoeForConditionalGeneration, Qwen3.5",
        "DeepseekV3ForCausalLM, DeepSeek V3 ",
        "DeepseekV32ForCausalLM, DeepSeek V3.2",
        "Glm5NextForCausalLM, GLM-5 Next",
        "NemotronHForCausalLM, Nemotron"
    })
    void anArchitectureFindsItsRow(String architecture, String family) {
        assertThat(ModelFamily.describe(architecture, Engines.VLLM).detail()).startsWith(family);
    }

    @Test
    void aRowIsForTheWorkersEngine() {
        assertThat(ModelFamily.describe("GptOssForCausalLM", Engines.VLLM).detail())
                .startsWith("gpt-oss. Tokens: Built in. Hits: Window.");
        assertThat(ModelFamily.describe("GptOssForCausalLM", Engines.SGLANG).detail())
                .startsWith("gpt-oss. Tokens: Template. Hits: Estimated.");
        assertThat(ModelFamily.describe("GptOssForCausalLM", Engines.OTHER).verdict())
                .isEqualTo(Finding.Verdict.OFF);
    }
}
