package io.warmpath.prompt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.prompt.tokenizer.KimiFolder;
import io.warmpath.prompt.tokenizer.TokenDecoder;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against the tokens that vLLM's own request handlers gave, as {@code e2e/real-engines/record_formats.py} recorded them. */
class BuiltInFormatsTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "gpt-oss",
                "deepseek-v3.2",
                "deepseek-v4",
                "mistral-v3",
                "mistral-v7",
                "mistral-v11",
                "mistral-v13",
                "mistral-v15",
                "deepseek-v4.1",
                "kimi-k2",
                "kimi-k2.5"
            })
    void tokensEqualTheEngines(String family) throws Exception {
        List<JsonNode> lines = Requests.lines(
                Assets.root().resolve("routing-logic/src/test/resources/built-in-formats/" + family + ".jsonl.gz"));
        PromptEncoder encoder = load(lines.get(0));
        assertThat(Engines.VLLM.buildsPromptsInCode(encoder.files())).isFalse();
        ZonedDateTime now = LocalDate.parse(lines.get(0).path("date").asText()).atStartOfDay(ZoneOffset.UTC);
        RecentConversations conversations = new RecentConversations(8 << 20, new SplittableRandom(1));

        List<JsonNode> served = lines.subList(1, lines.size());
        assertThat(served.stream().map(line -> line.path("path").asText()).distinct())
                .hasSize(4);
        for (JsonNode line : served) {
            RequestFormat format = Requests.format(line);
            byte[] body = JSON.writeValueAsBytes(line.get("request"));
            int[] theirs = JSON.treeToValue(line.get("token_ids"), int[].class);
            // The later rounds are written over the first.
            for (int round = 0; round < 3; round++) {
                ParsedRequest request = ParsedRequest.parse(format, body, 0, body.length, conversations);
                Prompt ours = encoder.encode(request, Engines.VLLM, now, () -> false);
                int at = Arrays.mismatch(ours.ids(), 0, ours.length(), theirs, 0, theirs.length);
                assertThat(at)
                        .as(() -> "ours: " + around(ours.ids(), at) + ", theirs: " + around(theirs, at) + ", for "
                                + line.get("request"))
                        .isEqualTo(-1);
                assertThat(ours.totalTokens()).isEqualTo(theirs.length);
                request.release();
            }
        }
    }

    private String around(int[] ids, int position) {
        try (TokenDecoder decoder = new TokenDecoder(folder)) {
            return TextNode.valueOf(decoder.decode(
                            Arrays.copyOfRange(ids, Math.max(0, position - 8), Math.min(ids.length, position + 16))))
                    .toString();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The first line names a vocabulary, and holds the model's other files and what makes it Mistral's or Kimi's. */
    private PromptEncoder load(JsonNode model) throws IOException {
        Path vocabulary = Assets.tokenizer(model.path("tokenizer").asText());
        JSON.writeValue(folder.resolve("config.json").toFile(), model.get("config"));
        if (model.has("tekken")) {
            ObjectNode tekken =
                    (ObjectNode) JSON.readTree(vocabulary.resolve("tekken.json").toFile());
            JSON.writeValue(
                    folder.resolve("tekken.json").toFile(),
                    JSON.readerForUpdating(tekken).readValue(model.get("tekken")));
        } else if (model.has("kimi")) {
            KimiFolder.write(
                    folder,
                    model.at("/kimi/tokenizer_config").toString(),
                    model.at("/kimi/class_mentions").asText());
        } else {
            for (String file : List.of("tokenizer.json", "tokenizer_config.json")) {
                Files.copy(vocabulary.resolve(file), folder.resolve(file));
            }
        }
        return PromptEncoder.load(folder, null);
    }
}
