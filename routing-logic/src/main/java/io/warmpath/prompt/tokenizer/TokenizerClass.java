package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.JsonFiles.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The transformers classes that keep only tokenizer.json's vocabulary, merges and post-processor, and build the other
 * steps themselves.
 */
enum TokenizerClass {
    GPT_2("GPT2Tokenizer", "bos_token=<|endoftext|> eos_token=<|endoftext|> unk_token=<|endoftext|>"),
    QWEN_2("Qwen2Tokenizer", "eos_token=<|endoftext|> unk_token=<|endoftext|> pad_token=<|endoftext|>"),
    QWEN_3_5("Qwen3_5Tokenizer", "eos_token=<|endoftext|> unk_token=<|endoftext|> pad_token=<|endoftext|>"),
    LLAMA("LlamaTokenizer", "bos_token=<s> eos_token=</s> unk_token=<unk>"),
    GEMMA("GemmaTokenizer", "bos_token=<bos> eos_token=<eos> unk_token=<unk> pad_token=<pad> mask_token=<mask>");

    private final String pythonName;
    private final String defaultTokens;

    TokenizerClass(String pythonName, String defaultTokens) {
        this.pythonName = pythonName;
        this.defaultTokens = defaultTokens;
    }

    static @Nullable TokenizerClass named(String name) {
        return Arrays.stream(values())
                .filter(known -> name.equals(known.pythonName) || name.equals(known.pythonName + "Fast"))
                .findFirst()
                .orElse(null);
    }

    /** The special tokens that apply unless tokenizer_config.json names others. */
    ObjectNode defaultSettings() {
        ObjectNode settings = JSON.createObjectNode();
        for (String setting : defaultTokens.split(" ", -1)) {
            String[] keyAndToken = setting.split("=", 2);
            settings.put(keyAndToken[0], keyAndToken[1]);
        }
        return settings;
    }

    Pipeline pipeline(JsonNode settings, List<AddedToken> addedTokens) {
        boolean prefixSpace = settings.path("add_prefix_space").asBoolean(this == LLAMA);
        ObjectNode bpe = step("BPE");
        if (this == LLAMA || this == GEMMA) {
            bpe.put("fuse_unk", true).put("byte_fallback", true);
        }
        return switch (this) {
            case GPT_2 -> new Pipeline(List.of(), List.of(byteLevel(prefixSpace, true)), bpe, addedTokens);
            case QWEN_2, QWEN_3_5 -> {
                String regex = this == QWEN_2 ? SplitPatterns.QWEN_2 : SplitPatterns.QWEN_3_5;
                List<JsonNode> steps = List.of(split("Regex", regex, "Isolated"), byteLevel(prefixSpace, false));
                yield new Pipeline(List.of(step("NFC")), steps, bpe, addedTokens);
            }
            case LLAMA -> {
                String scheme = settings.path("legacy").asBoolean() ? "always" : "first";
                ObjectNode metaspace = step("Metaspace")
                        .put("replacement", "▁")
                        .put("prepend_scheme", prefixSpace ? scheme : "never")
                        .put("split", false);
                yield new Pipeline(List.of(), List.of(metaspace), bpe, addedTokens);
            }
            case GEMMA -> {
                ObjectNode replace = step("Replace").put("content", "▁");
                replace.putObject("pattern").put("String", " ");
                bpe.put("unk_token", AddedTokenList.content(settings.path("unk_token")));
                yield new Pipeline(
                        List.of(replace), List.of(split("String", " ", "MergedWithPrevious")), bpe, addedTokens);
            }
        };
    }

    static ObjectNode byteLevel(boolean prefixSpace, boolean useRegex) {
        return step("ByteLevel")
                .put("add_prefix_space", prefixSpace)
                .put("trim_offsets", true)
                .put("use_regex", useRegex);
    }

    static ObjectNode split(String patternKind, String pattern, String behavior) {
        ObjectNode split = step("Split").put("behavior", behavior).put("invert", false);
        split.putObject("pattern").put(patternKind, pattern);
        return split;
    }

    private static ObjectNode step(String type) {
        return JSON.createObjectNode().put("type", type);
    }
}
