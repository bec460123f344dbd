package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CheckpointsTest {
    private static final List<String> ADDED = List.of("<a>", "<a>>>", "<l>", "<r>", " <s", "word", "><");

    @ParameterizedTest
    @ValueSource(strings = {"smollm2", "llama2", "llama3_1"})
    void resumingGivesTheIdsOfTheWholeText(String base, @TempDir Path temporary) throws IOException {
        Map<String, String> options =
                Map.of("<l>", "lstrip", "<r>", "rstrip", "word", base.equals("llama2") ? "" : "single_word");
        String added = ADDED.stream()
                .map(token -> Folders.token(token, options.getOrDefault(token, "")))
                .collect(Collectors.joining(",", "{'added_tokens':[", "]}"));
        Tokenizer tokenizer = Folders.uncached(Folders.variant(temporary, base, added, "{}"));
        RandomText texts = new RandomText(1, ADDED);
        Random random = new Random(2);
        Checkpoints known = new Checkpoints();
        String text = "";
        int resumed = 0;
        for (int round = 0; round < 3000; round++) {
            int characters = text.codePointCount(0, text.length());
            int cut = characters > 300 ? characters : Math.min(characters, random.nextInt(30));
            String kept = text.substring(0, text.offsetByCodePoints(text.length(), -cut));
            text = kept
                    + (round % 2 == 0 ? texts.text(10) : texts.run("<a>>lr s", 8) + ADDED.get(round % ADDED.size()));
            byte[] utf8 = text.getBytes(UTF_8);
            int from = known.rewind(kept.getBytes(UTF_8).length);
            tokenizer.resume(utf8, from, utf8.length, true, known, () -> false);

            assertThat(known.tokens().copyFrom(0)).as(text).isEqualTo(tokenizer.encode(text, true));
            resumed += from > 0 ? 1 : 0;
        }
        assertThat(resumed).isGreaterThan(1500);
    }
}
