package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Mistral's tekken.json, rewritten as the tokenizer.json that gives the same ids. It lists tokens by rank and has no merges:
 * any two tokens merge into one that exists, the lowest rank first.
 *
 * @param version of Mistral's format for conversations
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record TekkenFile(Path path, int version, byte[] asTokenizerJson) {
    private static final int MAX_SPECIAL_TOKENS = 1 << 16;

    /** Those of a file that lists none. */
    private static final List<String> FIRST_SPECIAL_TOKENS = List.of(
            "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]"
                    .split(" "));

    /** Null unless engines would take this file: it is the only vocabulary, or comes with Mistral's own weights. */
    static @Nullable TekkenFile in(Path folder) throws IOException {
        Path path = folder.resolve("tekken.json");
        if (!Files.exists(path)
                || (Files.exists(folder.resolve("tokenizer.json")) && !Files.exists(folder.resolve("params.json")))) {
            return null;
        }
        JsonNode tekken = JsonFiles.optionalObject(path);
        JsonNode config = tekken.path("config");
        int specials = config.path("default_num_special_tokens").asInt();
        if (!config.path("version").asText().matches("v\\d{1,4}")
                || !config.path("pattern").isTextual()
                || specials < 2
                || specials > MAX_SPECIAL_TOKENS) {
            throw new IOException(path + ": config needs a version, a pattern and default_num_special_tokens");
        }
        ObjectNode file = JsonFiles.JSON.createObjectNode();
        ObjectNode model = file.putObject("model").put("type", "BPE").put("ignore_merges", true);
        ObjectNode vocabulary = model.putObject("vocab");
        List<String> named = tekken.has("special_tokens")
                ? tekken.path("special_tokens")
                        .valueStream()
                        .map(token -> token.path("token_str").asText())
                        .toList()
                : FIRST_SPECIAL_TOKENS;
        for (int id = 0; id < specials; id++) {
            String content = id < named.size() ? named.get(id) : "<SPECIAL_" + id + ">";
            vocabulary.put(content, id);
            file.withArray("added_tokens")
                    .addObject()
                    .put("id", id)
                    .put("content", content)
                    .put("special", true)
                    .put("single_word", false)
                    .put("lstrip", false)
                    .put("rstrip", false)
                    .put("normalized", false);
        }
        List<String> tokens = tokens(
                path, tekken.path("vocab"), config.path("default_vocab_size").asInt() - specials);
        for (int rank = 0; rank < tokens.size(); rank++) {
            vocabulary.put(tokens.get(rank), specials + rank);
        }
        addMerges(tokens, model.putArray("merges"));

        ArrayNode steps =
                file.putObject("pre_tokenizer").put("type", "Sequence").putArray("pretokenizers");
        steps.addObject()
                .put("type", "Split")
                .put("behavior", "Isolated")
                .put("invert", false)
                .putObject("pattern")
                .set("Regex", config.path("pattern"));
        steps.addObject()
                .put("type", "ByteLevel")
                .put("add_prefix_space", false)
                .put("trim_offsets", true)
                .put("use_regex", false);
        file.putObject("decoder")
                .put("type", "ByteLevel")
                .put("add_prefix_space", true)
                .put("trim_offsets", true)
                .put("use_regex", true);
        file.set("post_processor", JsonFiles.JSON.readTree("""
                {"type": "TemplateProcessing", "pair": [],
                 "single": [{"SpecialToken": {"id": "<s>", "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}],
                 "special_tokens": {"<s>": {"id": "<s>", "ids": [1], "tokens": ["<s>"]}}}"""));
        return new TekkenFile(
                path,
                Integer.parseInt(config.path("version").asText().substring(1)),
                JsonFiles.JSON.writeValueAsBytes(file));
    }

    /** By rank, in the characters that stand for bytes in a tokenizer.json. */
    private static List<String> tokens(Path path, JsonNode listed, int count) throws IOException {
        String standIns = BpeModel.byteCharacters();
        List<String> tokens = new ArrayList<>();
        for (int rank = 0; rank < count; rank++) {
            StringBuilder token = new StringBuilder();
            try {
                for (byte each : Base64.getDecoder()
                        .decode(listed.path(rank).path("token_bytes").asText())) {
                    token.append(standIns.charAt(each & 0xFF));
                }
            } catch (IllegalArgumentException e) {
                throw new IOException(path + ": the token_bytes of rank " + rank + " are not base64", e);
            }
            if (token.isEmpty()) {
                throw new IOException(path + ": vocab has no token of rank " + rank);
            }
            tokens.add(token.toString());
        }
        return tokens;
    }

    private static void addMerges(List<String> tokens, ArrayNode merges) {
        Set<String> known = new HashSet<>(tokens);
        for (String token : tokens) {
            for (int cut = 1; cut < token.length(); cut++) {
                if (known.contains(token.substring(0, cut)) && known.contains(token.substring(cut))) {
                    merges.add(token.substring(0, cut) + " " + token.substring(cut));
                }
            }
        }
    }
}
