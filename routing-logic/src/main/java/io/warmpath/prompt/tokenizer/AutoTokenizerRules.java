package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.JsonFiles.JSON;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What transformers 5 changes about a tokenizer.json when it loads the folder. It ignores add_bos_token and
 * add_eos_token whenever that file exists, so the post-processor is never among the changes.
 */
final class AutoTokenizerRules {
    private static final List<String> NAMED_TOKENS =
            List.of("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token");

    private AutoTokenizerRules() {}

    static Pipeline apply(Path folder, TokenizerFile file) throws IOException {
        Path configFile = folder.resolve("tokenizer_config.json");
        JsonNode config = JsonFiles.optionalObject(configFile);
        if (config.path("split_special_tokens").asBoolean()) {
            throw new IOException(configFile + ": split_special_tokens is not supported");
        }
        TokenizerClass rebuilder = rebuilder(config, JsonFiles.optionalObject(folder.resolve("config.json")), file);
        ObjectNode settings = rebuilder == null ? JSON.createObjectNode() : rebuilder.defaultSettings();
        settings.setAll((ObjectNode) config);

        AddedTokenList added = new AddedTokenList(file.vocabulary());
        if (rebuilder == null) {
            file.entry("added_tokens").forEach(added::put);
        }
        if (config.has("added_tokens_decoder")) {
            decoderTokens(config, configFile).forEach(added::put);
        } else {
            settings.setAll(specialTokensMap(folder));
            olderTokens(folder, file, settings).forEach(added::put);
        }
        List<JsonNode> special = specialTokens(settings);
        special.forEach(added::putIfAbsent);
        if (rebuilder == TokenizerClass.QWEN_2) {
            // This class adds its special tokens once more, by text alone, which resets their options.
            special.forEach(token -> added.put(TextNode.valueOf(AddedTokenList.content(token))));
        }
        if (rebuilder != null) {
            return rebuilder.pipeline(settings, added.tokens());
        }
        return Pipeline.asWritten(file, added.tokens());
    }

    /** The class that replaces the file's steps, or null if they are used as written. */
    private static @Nullable TokenizerClass rebuilder(JsonNode config, JsonNode modelConfig, TokenizerFile file) {
        String name = config.path("tokenizer_class")
                .asText(modelConfig.path("tokenizer_class").asText(""));
        boolean hasOwnCode =
                config.path("auto_map").isArray() || config.path("auto_map").has("AutoTokenizer");
        for (String[] row : Tables.rows("model-types.txt")) {
            boolean overrules = row[2].equals("always") && !hasOwnCode;
            if (row[0].equals(modelConfig.path("model_type").asText()) && (name.isEmpty() || overrules)) {
                name = row[1];
            }
        }
        TokenizerClass named = TokenizerClass.named(name);
        boolean byteLevel = Stream.of("pre_tokenizer", "decoder", "post_processor")
                .anyMatch(entry -> file.entry(entry).findValuesAsText("type").contains("ByteLevel"));
        return !file.hasMerges() || (named == TokenizerClass.LLAMA && byteLevel) ? null : named;
    }

    private static Collection<JsonNode> decoderTokens(JsonNode config, Path configFile) throws IOException {
        Map<Integer, JsonNode> byId = new TreeMap<>();
        for (Map.Entry<String, JsonNode> token :
                config.path("added_tokens_decoder").properties()) {
            if (!token.getKey().matches("\\d{1,9}")
                    || !token.getValue().path("content").isTextual()) {
                throw new IOException(configFile + ": added_tokens_decoder's entry \"" + token.getKey()
                        + "\" must map an id to an object with \"content\"");
            }
            byId.put(Integer.valueOf(token.getKey()), token.getValue());
        }
        return byId.values();
    }

    private static ObjectNode specialTokensMap(Path folder) throws IOException {
        ObjectNode map = (ObjectNode) JsonFiles.optionalObject(folder.resolve("special_tokens_map.json"));
        for (JsonNode token : map) {
            if (token.has("content")) {
                ((ObjectNode) token).put("special", true);
            }
        }
        return map;
    }

    /** Where added tokens were kept before added_tokens_decoder. */
    private static Collection<JsonNode> olderTokens(Path folder, TokenizerFile file, JsonNode settings)
            throws IOException {
        Set<String> special =
                specialTokens(settings).stream().map(AddedTokenList::content).collect(Collectors.toSet());
        Map<Integer, JsonNode> byId = new TreeMap<>();
        JsonFiles.optionalObject(folder.resolve("added_tokens.json"))
                .forEachEntry((content, id) -> byId.put(
                        id.asInt(),
                        JSON.createObjectNode().put("content", content).put("special", special.contains(content))));
        file.entry("added_tokens").forEach(token -> byId.put(token.path("id").asInt(), token));
        return byId.values();
    }

    /** In the order in which transformers adds those that are missing. */
    private static List<JsonNode> specialTokens(JsonNode settings) {
        List<JsonNode> tokens = new ArrayList<>();
        NAMED_TOKENS.forEach(key -> tokens.add(settings.path(key)));
        settings.forEachEntry((key, value) -> {
            if (key.endsWith("_token") && !NAMED_TOKENS.contains(key)) {
                tokens.add(value);
            }
        });
        JsonNode extra = settings.path("extra_special_tokens");
        (extra.isEmpty() ? settings.path("additional_special_tokens") : extra).forEach(tokens::add);
        return tokens;
    }
}
