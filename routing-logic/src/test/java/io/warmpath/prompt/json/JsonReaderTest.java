package io.warmpath.prompt.json;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.warmpath.jinja.python.PythonJson;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class JsonReaderTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            {"b":1, "a":[true,false,null], "b":2}       | {"b": 2, "a": [true, false, null]}
            [0, -0, 1.0, 1E2, -0.0, 1e400]              | [0, 0, 1.0, 100.0, -0.0, Infinity]
            [NaN, Infinity, -Infinity]                  | [NaN, Infinity, -Infinity]
            [9223372036854775807, 9223372036854775808]  | [9223372036854775807, 9223372036854775808]
            "\\u00e9\\ud83d\\ude00\\/\\b\uFFFD"         | "é😀/\\b\uFFFD"
            """)
    void readsWhatPythonReads(String json, String asPythonWritesIt) throws JsonException {
        PythonJson.Style oneLine = new PythonJson.Style(false, null, ", ", ": ", null);
        assertThat(PythonJson.dumps(read(json.getBytes(UTF_8)), oneLine)).isEqualTo(asPythonWritesIt);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "01",
                "1.",
                ".5",
                "+1",
                "-",
                "1e",
                "tru",
                "[1,]",
                "[1 2]",
                "{\"a\"}",
                "{a:1}",
                "{\"a\":1,}",
                "'a'",
                "\"a",
                "\"\\",
                "\"\\x\"",
                "\"\\u12\"",
                "\"a long text with a\ttab in it\"",
                "1 2",
                "/**/1"
            })
    void refusesWhatPythonRefuses(String json) {
        assertThatThrownBy(() -> read(json.getBytes(UTF_8))).isInstanceOf(JsonException.class);
    }

    /** Latin-1, a cut-off character, an encoded surrogate and an overlong slash. */
    @ParameterizedTest
    @ValueSource(strings = {"e961", "e9bb", "eda080", "c0af"})
    void refusesBytesThatAreNotUtf8(String hex) {
        for (int before = 0; before < 300; before++) {
            byte[] json = HexFormat.of().parseHex("22" + "61".repeat(before) + hex + "22" + "20".repeat(before % 16));

            assertThatThrownBy(() -> read(json)).hasMessageContaining("a string that is not UTF-8");
        }
    }

    @Test
    void readsBackRandomStringsOfEveryLength() throws Exception {
        String[] pieces = {
            "a", "plain words ", "\"", "\\", "\n", "\0", "!#", "\u007F", "é", "黑", "😀", "\uD83D", "\uDE00"
        };
        ObjectMapper jackson = new ObjectMapper();
        Random random = new Random(1);
        for (int i = 0; i < 3000; i++) {
            String text = random.ints(i % 1000 == 0 ? 300_000 : i % 50, 0, pieces.length)
                    .mapToObj(piece -> pieces[piece])
                    .collect(Collectors.joining());
            byte[] escaped =
                    jackson.writer().with(JsonWriteFeature.ESCAPE_NON_ASCII).writeValueAsBytes(List.of(text, text));
            String wellFormed = new String(text.getBytes(UTF_8), UTF_8);

            assertThat(read(escaped)).isEqualTo(List.of(text, text));
            assertThat(read(jackson.writeValueAsString(wellFormed).getBytes(UTF_8)))
                    .isEqualTo(wellFormed);
        }
    }

    private static Object read(byte[] json) throws JsonException {
        return JsonReader.read(json, 0, json.length);
    }
}
