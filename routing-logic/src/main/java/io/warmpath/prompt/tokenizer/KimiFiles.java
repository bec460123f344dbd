package io.warmpath.prompt.tokenizer;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Reads Kimi's tiktoken.model. That file holds only ranks, and the rest is in a Python class beside it, which is searched
 * as text and never run.
 */
public final class KimiFiles {
    private static final String CODE = "tokenization_kimi.py";
    private static final int SPECIAL_TOKENS = 256;

    /** The class lists its pattern's alternatives as raw strings. */
    private static final Pattern ALTERNATIVE = Pattern.compile("\\br\"\"\"(.+)\"\"\",");

    private KimiFiles() {}

    static boolean areIn(Path folder) throws IOException {
        return Files.exists(folder.resolve(CODE))
                && config(folder).path("auto_map").toString().contains("tokenization_kimi.");
    }

    /** Whether the folder's tokenizer is Kimi's class, and that has a name such as a function's. */
    public static boolean classMentions(Path folder, String name) throws IOException {
        return areIn(folder) && code(folder).contains(name);
    }

    static VocabularyFile read(Path path) throws IOException {
        Path folder = path.resolveSibling("");
        if (!areIn(folder) || !pattern(code(folder)).equals(SplitPatterns.KIMI)) {
            throw new IOException(path + ": its split pattern is in the model's Python code, and only Kimi's " + CODE
                    + " is known; save the tokenizer as tokenizer.json");
        }
        RankedVocabulary ranked = ranks(path);
        JsonNode named = config(folder).path("added_tokens_decoder");
        List<String> special = IntStream.range(ranked.size(), ranked.size() + SPECIAL_TOKENS)
                .mapToObj(id -> named.at("/" + id + "/content").asText("<|reserved_token_" + id + "|>"))
                .toList();
        return new VocabularyFile(
                path,
                JsonFiles.JSON.writeValueAsBytes(ranked.asTokenizerJson(SplitPatterns.KIMI, special, false)),
                TekkenFormat.NONE);
    }

    private static RankedVocabulary ranks(Path path) throws IOException {
        RankedVocabulary ranked = new RankedVocabulary();
        int number = 0;
        for (String line : new String(JsonFiles.bytes(path), UTF_8)
                .lines()
                .map(String::strip)
                .toList()) {
            number++;
            String rank = " " + ranked.size();
            try {
                if (line.endsWith(rank)) {
                    ranked.add(line.substring(0, line.length() - rank.length()));
                } else if (!line.isEmpty()) {
                    throw new IllegalArgumentException("expected a token in base64 and the rank" + rank);
                }
            } catch (IllegalArgumentException e) {
                throw new IOException(path + ":" + number + ": " + e.getMessage(), e);
            }
        }
        if (ranked.size() < 256) {
            throw new IOException(path + ": it has fewer tokens than there are bytes");
        }
        return ranked;
    }

    private static String pattern(String code) {
        return ALTERNATIVE.matcher(code).results().map(match -> match.group(1)).collect(Collectors.joining("|"));
    }

    private static String code(Path folder) throws IOException {
        return new String(JsonFiles.bytes(folder.resolve(CODE)), UTF_8);
    }

    private static JsonNode config(Path folder) throws IOException {
        return JsonFiles.optionalObject(folder.resolve("tokenizer_config.json"));
    }
}
