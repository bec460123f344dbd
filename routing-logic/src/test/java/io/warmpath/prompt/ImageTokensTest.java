package io.warmpath.prompt;

import static io.warmpath.prompt.Requests.JSON;
import static io.warmpath.prompt.Requests.NOW;
import static io.warmpath.prompt.Requests.asking;
import static io.warmpath.prompt.Requests.encode;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.engine.registry.Engines;
import io.warmpath.prompt.image.ImageHeader;
import io.warmpath.prompt.image.ImageSize;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Against transformers' processors and vLLM's request handlers, as {@code e2e/real-engines/record_images.py} recorded them. */
class ImageTokensTest {
    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(strings = {"qwen2-vl", "qwen2.5-vl", "qwen3-vl", "qwen3.5", "gemma-3", "gemma-4", "llama-4"})
    void imagesTakeAsManyTokensAsInTheEngine(String family) throws Exception {
        List<JsonNode> lines = recording(family);
        PromptEncoder encoder = load(lines.get(0));

        assertThat(lines.stream().filter(line -> line.has("width")))
                .hasSize(118)
                .allSatisfy(line -> {
                    String body = JSON.writeValueAsString(Map.of(
                            "text",
                            line.get("text"),
                            "image_data",
                            png(line.get("width").asInt(), line.get("height").asInt())));
                    assertThat(encode(encoder, Engines.SGLANG, RequestFormat.GENERATE, body)
                                    .totalTokens())
                            .isEqualTo(line.get("tokens").asInt());
                });
        assertThat(lines.stream().filter(line -> line.has("request")))
                .hasSize(21)
                .allSatisfy(line -> {
                    ParsedRequest request = Requests.parseExactly(
                            Requests.format(line), line.get("request").toString());
                    Prompt ours = encoder.encode(request, Engines.VLLM, NOW, () -> false);
                    int[] theirs = JSON.treeToValue(line.get("token_ids"), int[].class);
                    assertThat(ours.totalTokens()).isEqualTo(theirs.length);
                    assertThat(ours.matchable()).isPositive();
                    for (int i = 0; i < theirs.length; i++) {
                        if (i < ours.matchable() || ours.ids()[i] >= 0) {
                            assertThat(ours.ids()[i]).isEqualTo(theirs[i]);
                        }
                    }
                });
    }

    @Test
    void anImageOfUnknownSizeCountsAsOneOf1024By768() throws Exception {
        PromptEncoder encoder = load(recording("qwen2.5-vl").get(0));

        assertThat(List.of(
                        "http://127.0.0.1:1/a.png", "data:image/png;base64,@@@@", "data:image/bmp;base64,Qk0AAAAA", ""))
                .extracting(url -> tokens(encoder, "Look", url))
                .containsOnly(tokens(encoder, "Look", png(1024, 768)));
    }

    @Test
    void aPlaceholderInTheUsersTextDoesNotTakeAnImagesPlace() throws Exception {
        PromptEncoder encoder = load(recording("qwen2.5-vl").get(0));

        assertThat(tokens(encoder, "<|image_pad|>", png(560, 560)) - tokens(encoder, "<|image_pad|>", png(280, 280)))
                .isEqualTo(20 * 20 - 10 * 10);
    }

    @Test
    void aHeaderThatIsCutShortOrDamagedNeverThrows() throws IOException {
        Random random = new Random(1);
        List<String> images = recording("gemma-4").stream()
                .flatMap(line -> line.findValuesAsText("data").stream())
                .toList();

        assertThat(images).hasSizeGreaterThan(7).allSatisfy(image -> {
            ImageSize whole = ImageHeader.sizeOf(image);
            assertThat(whole).isNotNull();
            for (int length = 0; length < Math.min(400, image.length()); length++) {
                assertThat(ImageHeader.sizeOf(image.substring(0, length))).isIn(whole, null);
                StringBuilder damaged = new StringBuilder(image);
                damaged.setCharAt(length, (char) random.nextInt(128));
                ImageSize size = ImageHeader.sizeOf(damaged.toString());
                assertThat(size == null || Math.min(size.width(), size.height()) > 0)
                        .isTrue();
            }
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"qwen3-vl", "gemma-4", "llama-4"})
    void anAbsurdSizeTakesBoundedMemory(String family) throws Exception {
        PromptEncoder encoder = load(recording(family).get(0));

        assertThat(List.of(png(Integer.MAX_VALUE, Integer.MAX_VALUE), png(1, Integer.MAX_VALUE)))
                .allSatisfy(url -> assertThat(tokens(encoder, "Look", url)).isBetween(200, 270_000));
    }

    private static int tokens(PromptEncoder encoder, String text, String url) throws UnreadableRequestException {
        String parts =
                "[{'type':'text','text':'%s'},{'type':'image_url','image_url':{'url':'%s'}}]".formatted(text, url);
        return encode(encoder, Engines.VLLM, RequestFormat.CHAT, asking(parts)).totalTokens();
    }

    private static String png(int width, int height) {
        ByteBuffer header = ByteBuffer.allocate(24).put(HexFormat.of().parseHex("89504e470d0a1a0a0000000d49484452"));
        return "data:image/png;base64,"
                + Base64.getEncoder()
                        .encodeToString(header.putInt(width).putInt(height).array());
    }

    private static List<JsonNode> recording(String family) throws IOException {
        return Requests.lines(Assets.root().resolve("routing-logic/src/test/resources/images/" + family + ".jsonl.gz"));
    }

    private PromptEncoder load(JsonNode files) throws IOException {
        Files.copy(Assets.tokenizer("smollm2").resolve("tokenizer.json"), folder.resolve("tokenizer.json"));
        for (Map.Entry<String, JsonNode> file : files.properties()) {
            JSON.writeValue(folder.resolve(file.getKey()).toFile(), file.getValue());
        }
        return PromptEncoder.load(folder, null);
    }
}
