package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** transformers' AutoTokenizer, in a Python process. */
final class Oracle implements AutoCloseable {
    enum Question {
        IDS,
        IDS_WITH_SPECIAL_TOKENS,
        PRE_TOKEN_LENGTHS,
        NORMAL_FORM
    }

    private final Process python;

    Oracle() throws IOException {
        Path script = Assets.root().resolve("routing-logic/src/test/python/auto_tokenizer.py");
        ProcessBuilder builder = new ProcessBuilder(Assets.python().toString(), script.toString());
        builder.environment()
                .putAll(Map.of(
                        "HF_HUB_OFFLINE", "1", "HF_HUB_DISABLE_TELEMETRY", "1", "TRANSFORMERS_VERBOSITY", "error"));
        python = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    }

    int[][] ask(Path folder, Question question, List<String> texts) throws IOException {
        Map<String, Object> request = Map.of("folder", folder.toString(), "question", question, "texts", texts);
        python.outputWriter(UTF_8)
                .append(JsonFiles.JSON.writeValueAsString(request))
                .append('\n')
                .flush();
        String reply = python.inputReader(UTF_8).readLine();
        assertThat(reply).as("the oracle's reply").isNotNull();
        return JsonFiles.JSON.readValue(reply, int[][].class);
    }

    @Override
    public void close() {
        python.destroy();
    }
}
