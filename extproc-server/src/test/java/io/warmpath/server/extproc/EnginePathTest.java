package io.warmpath.server.extproc;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class EnginePathTest {
    @ParameterizedTest
    @CsvSource({
        "/team/app/v1/chat/completions?a=/v1/b, , /v1/chat/completions?a=/v1/b",
        "/openai/deployments/x/chat/completions, , /v1/chat/completions",
        "/v1/team/v1/responses/resp_1/cancel, , /v1/responses/resp_1/cancel",
        "/team/v1/models/org/v1/completions, , /v1/models/org/v1/completions",
        "/anthropic/messages, , /v1/messages",
        "/v1/threads/1/messages, , /v1/threads/1/messages",
        "/sglang/generate, , /generate",
        "/orders, , /orders",
        "/ask?a, /ask /v1/completions, /v1/completions?a",
        "/team/tokenize, /team/ /, /tokenize"
    })
    void theEnginesPathIsFoundInTheClients(String sent, String rewrite, String expected) {
        assertThat(new StreamOptions(null, null, false, rewrite, true).engineTarget(sent))
                .isEqualTo(expected);
    }

    @Test
    void theTokenApiKeepsTheWordBeforeItsVersion() {
        assertThat(EnginePath.of("/team/inference/v1/generate")).isEqualTo("/inference/v1/generate");
    }
}
