package io.warmpath.server.cli;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TokenizeCommandTest {
    private static final String HELLO = "{\"prompt\":\"Hello world\"}";
    private static final String PRINTED = "{\"text\":\"Hello world\",\"token_ids\":[19556,905]}\n";
    private static final String CHAT = "{\"messages\":[{\"role\":\"user\",\"content\":\"Hi\"}]}";

    private final String smollm2 = "--tokenizer=" + Assets.tokenizer("smollm2");

    @ParameterizedTest
    @ValueSource(strings = {"@\n@\n", "@\n@", "\uFEFF@\r\n@\r\n", "@\r@\r", "\uFEFF\n\n@\n \t\r\n  @  \n\n"})
    void readsLinesAsPeopleSaveThem(String layout) {
        TokenizeRun run = TokenizeRun.of(layout.replace("@", HELLO), smollm2, "--path=/v1/completions");

        assertThat(run).isEqualTo(new TokenizeRun(0, PRINTED + PRINTED, ""));
    }

    @Test
    void answersEachBadLineAndGoesOn() {
        String input = String.join("\n", "{\"prompt\":", "[]", "{}", " ".repeat(33 << 20) + HELLO, HELLO);

        assertThat(TokenizeRun.of(input, smollm2, "--path=/v1/completions").output())
                .isEqualTo("""
                        {"error":"not UTF-8 JSON at byte 10: expected a value"}
                        {"error":"the body must be a JSON object"}
                        {"error":"prompt must be a string, token ids, or a list of either"}
                        {"error":"the line is longer than 32 MiB"}
                        """ + PRINTED);
    }

    @Test
    void namesTheEncodingThatItWants() {
        byte[] fromPowerShell = ("\uFEFF" + CHAT).getBytes(UTF_16LE);

        assertThat(TokenizeRun.of(fromPowerShell, smollm2).output()).startsWith("{\"error\":\"not UTF-8 JSON");
    }

    @Test
    void spellsOutIdsAndFollowsSglangForGenerate() {
        assertThat(TokenizeRun.of("{\"input_ids\":[19556,905]}", smollm2, "--path=/generate")
                        .output())
                .isEqualTo(PRINTED);
    }

    @ParameterizedTest
    @CsvSource({"2026-12-31T23:30:00Z,31 Dec 23", "2027-01-01T08:30:00+09:00,01 Jan 08"})
    void showsTemplatesTheGivenTime(String now, String printed, @TempDir Path folder) throws IOException {
        Path template = Files.writeString(folder.resolve("t.jinja"), "{{ strftime_now('%d %b %H') }}");

        TokenizeRun run = TokenizeRun.of(CHAT, smollm2, "--template=" + template, "--now=" + now);

        assertThat(run.lines().get(0).get("text").asText()).isEqualTo(printed);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --now=tomorrow           | 2 | it must be like 2026-12-25T09:00:00Z
            --path=/v1/chat          | 2 | it must be one of /v1/chat/completions, /v1/completions
            --engine=tgi             | 2 | Invalid value for option '--engine'
            --template=missing.jinja | 1 | missing.jinja does not exist
            """)
    void explainsABadOption(String option, int exitCode, String message) {
        TokenizeRun run = TokenizeRun.of(CHAT, smollm2, option);

        assertThat(run.exitCode()).isEqualTo(exitCode);
        assertThat(run.errors()).contains(message);
        assertThat(run.output()).isEmpty();
    }
}
