package io.warmpath.prompt.tokenizer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KimiFilesTest {
    @TempDir
    Path folder;

    @BeforeEach
    void write() throws IOException {
        KimiFolder.write(
                folder, "{\"auto_map\":{\"AutoTokenizer\":[\"tokenization_kimi.TikTokenTokenizer\",null]}}", "");
    }

    @Test
    void filesSavedOnWindowsGiveTheSameIds() throws IOException {
        edit("tiktoken.model", text -> "\uFEFF" + text.replace("\n", "\r\n\r\n"));
        edit("tokenization_kimi.py", text -> text.replace("\n", "\r\n"));

        Tokenizer tokenizer = Folders.uncached(folder);

        assertThat(tokenizer.isFastPath()).isTrue();
        assertThat(tokenizer.encode("Hello world<|reserved_token_50257|>", true))
                .containsExactly(15_496, 995, 50_257);
    }

    @Test
    void anotherSplitPatternIsNotTakenForKimis() throws IOException {
        edit("tokenization_kimi.py", text -> text.replace("{1,3}", "{1,2}"));

        assertThatThrownBy(() -> Folders.uncached(folder))
                .hasMessageContaining("tiktoken.model: its split pattern is in");
    }

    @Test
    void aBadLineIsNamed() throws IOException {
        edit("tiktoken.model", text -> text.replaceFirst(" 2\n", " 3\n"));

        assertThatThrownBy(() -> Folders.uncached(folder))
                .hasMessageEndingWith("tiktoken.model:3: expected a token in base64 and the rank 2");
    }

    private void edit(String file, UnaryOperator<String> change) throws IOException {
        Files.writeString(folder.resolve(file), change.apply(Files.readString(folder.resolve(file))));
    }
}
