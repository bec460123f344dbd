package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** Reads Mistral's tekken.json. */
final class TekkenFile {
    private static final int MAX_SPECIAL_TOKENS = 1 << 16;

    /** Those of a file that lists none. */
    private static final List<String> FIRST_SPECIAL_TOKENS = List.of(
            "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]"
                    .split(" "));

    private TekkenFile() {}

    static VocabularyFile read(Path path) throws IOException {
        JsonNode tekken = JsonFiles.optionalObject(path);
        JsonNode config = tekken.path("config");
        int specials = config.path("default_num_special_tokens").asInt();
        if (!config.path("version").asText().matches("v\\d{1,4}")
                || !config.path("pattern").isTextual()
                || specials < 2
                || specials > MAX_SPECIAL_TOKENS) {
            throw new IOException(path + ": config needs a version, a pattern and default_num_special_tokens");
        }
        RankedVocabulary ranked = new RankedVocabulary();
        for (int rank = 0; rank < config.path("default_vocab_size").asInt() - specials; rank++) {
            try {
                ranked.add(tekken.path("vocab").path(rank).path("token_bytes").asText());
            } catch (IllegalArgumentException e) {
                throw new IOException(
                        path + ": the token_bytes of rank " + rank + " are missing or wrong: " + e.getMessage(), e);
            }
        }
        List<String> named = tekken.has("special_tokens")
                ? tekken.path("special_tokens")
                        .valueStream()
                        .map(token -> token.path("token_str").asText())
                        .toList()
                : FIRST_SPECIAL_TOKENS;
        List<String> special = IntStream.range(0, specials)
                .mapToObj(id -> id < named.size() ? named.get(id) : "<SPECIAL_" + id + ">")
                .toList();
        ObjectNode file = ranked.asTokenizerJson(config.path("pattern").asText(), special, true);
        file.set("post_processor", JsonFiles.JSON.readTree("""
                {"type": "TemplateProcessing", "pair": [],
                 "single": [{"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}],
                 "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}}}"""));
        JsonNode effort = tekken.at("/model_settings_builder/reasoning_effort");
        int version = Integer.parseInt(config.path("version").asText().substring(1));
        return new VocabularyFile(
                path,
                JsonFiles.JSON.writeValueAsBytes(file),
                new TekkenFormat(
                        version, effort.isObject(), effort.path("default").textValue()));
    }
}
