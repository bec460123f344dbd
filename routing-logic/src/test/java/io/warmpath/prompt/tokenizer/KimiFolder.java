package io.warmpath.prompt.tokenizer;

import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A folder laid out as Kimi's, with GPT-2's ranks, and of the Python class only what Warmpath looks for. */
public final class KimiFolder {
    private static final String ALTERNATIVES = """
            [\\p{Han}]+
            [^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]*[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]+(?i:'s|'t|'re|'ve|'m|'ll|'d)?
            [^\\r\\n\\p{L}\\p{N}]?[\\p{Lu}\\p{Lt}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]+[\\p{Ll}\\p{Lm}\\p{Lo}\\p{M}&&[^\\p{Han}]]*(?i:'s|'t|'re|'ve|'m|'ll|'d)?
            \\p{N}{1,3}
             ?[^\\s\\p{L}\\p{N}]+[\\r\\n]*
            \\s*[\\r\\n]+
            \\s+(?!\\S)
            \\s+""";

    private KimiFolder() {}

    public static void write(Path folder, String tokenizerConfig, String classMentions) throws IOException {
        byte[][] tokens = BpeVocabulary.byteLevel(
                        TokenizerFile.read(Assets.tokenizer("gpt2").resolve("tokenizer.json")))
                .tokens();
        Files.write(
                folder.resolve("tiktoken.model"),
                IntStream.range(0, tokens.length - 1)
                        .mapToObj(rank -> Base64.getEncoder().encodeToString(tokens[rank]) + " " + rank)
                        .toList());
        Files.writeString(folder.resolve("tokenizer_config.json"), tokenizerConfig);
        Files.writeString(
                folder.resolve("tokenization_kimi.py"),
                ALTERNATIVES.lines().map(line -> "r\"\"\"" + line + "\"\"\",\n").collect(Collectors.joining())
                        + classMentions);
    }
}
