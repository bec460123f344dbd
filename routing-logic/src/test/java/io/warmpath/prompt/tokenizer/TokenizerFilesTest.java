package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TokenizerFilesTest {
    @TempDir
    Path temporary;

    @ParameterizedTest
    @ValueSource(strings = {"gpt2", "llama2"})
    void aByteOrderMarkAndWindowsLineEndsChangeNothing(String base) throws IOException {
        Path folder = Folders.variant(temporary, base, "{}", "{'pad_token':'<pad>'}");
        int[] clean = Folders.uncached(folder).encode("Héllo<pad> there", true);
        for (String name : List.of("tokenizer.json", "tokenizer_config.json")) {
            Path file = folder.resolve(name);
            String indented = JsonFiles.JSON.readTree(file.toFile()).toPrettyString();
            Files.writeString(file, "\uFEFF\r\n" + indented.replace("\n", "\r\n") + "\r\n\r\n");
        }
        assertThat(Folders.uncached(folder).encode("Héllo<pad> there", true)).isEqualTo(clean);
    }

    @Test
    void aMissingFileIsNamed() {
        assertFault(temporary, "tokenizer.json", "there is no such file");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    tokenizer.json        | ''                              | must hold a JSON object
                    tokenizer.json        | version https://git-lfs         | JSON at line 1
                    tokenizer.json        | {"model":{"merges":[["a","b"]   | JSON at line 1
                    tokenizer.json        | {}                              | model.vocab is missing
                    tokenizer.json        | {"model":{"vocab":{"a":"one"}}} | the id of "a"
                    tokenizer_config.json | {"a":}                          | JSON at line 1, column 6
                    config.json           | []                              | must hold a JSON object
                    tokenizer_config.json | {"added_tokens_decoder":{"x":1}} | entry "x"
                    tokenizer_config.json | {"split_special_tokens":true}   | is not supported
                    """)
    void aBadFileIsNamedWithTheCause(String name, String content, String cause) throws IOException {
        Path folder = Folders.variant(temporary, "gpt2", "{}", "{}");
        Files.writeString(folder.resolve(name), content);
        assertFault(folder, name, cause);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
                    gpt2   | {'model':{'merges':['t h','q q']}}    | model.merges[1] needs "qq"
                    gpt2   | {'model':{'merges':[['t','h','e']]}}  | model.merges[0] is not a pair
                    llama2 | {'model':{'merges':['t h','q q']}}    | model.merges[1] needs "qq"
                    gpt2   | {'post_processor':{'type':'Novel'}}   | unknown type "Novel"
                    gpt2   | {'pre_tokenizer':{'type':'Novel'}}    | the Hugging Face library rejects it
                    gpt2   | {'normalizer':{'type':'Precompiled'}} | precompiled_charsmap
                    """)
    void aBadStepIsNamed(String base, String changes, String cause) throws IOException {
        assertFault(Folders.variant(temporary, base, changes, "{}"), "tokenizer.json", cause);
    }

    @Test
    void utf16IsRefused() throws IOException {
        Path folder = Folders.variant(temporary, "gpt2", "{}", "{}");
        Path file = folder.resolve("tokenizer.json");
        Files.writeString(file, Files.readString(file), UTF_16);
        assertFault(folder, "tokenizer.json", "not valid UTF-8 JSON");
    }

    private static void assertFault(Path folder, String file, String cause) {
        assertThatThrownBy(() -> Folders.uncached(folder))
                .isInstanceOf(IOException.class)
                .hasMessageStartingWith(folder.resolve(file) + ": ")
                .hasMessageContaining(cause);
    }
}
