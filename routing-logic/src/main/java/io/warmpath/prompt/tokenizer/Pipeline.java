package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/**
 * What a tokenizer does around its vocabulary, in tokenizer.json's terms.
 *
 * @param model the model's settings, without its vocabulary and merges
 */
record Pipeline(
        List<JsonNode> normalizers, List<JsonNode> preTokenizers, JsonNode model, List<AddedToken> addedTokens) {
    static Pipeline asWritten(TokenizerFile file) {
        AddedTokenList added = new AddedTokenList(file.vocabulary());
        file.entry("added_tokens").forEach(added::put);
        return asWritten(file, added.tokens());
    }

    static Pipeline asWritten(TokenizerFile file, List<AddedToken> added) {
        return new Pipeline(
                steps(file.entry("normalizer"), "normalizers"),
                steps(file.entry("pre_tokenizer"), "pretokenizers"),
                file.modelSettings(),
                added);
    }

    List<AddedToken> addedTokens(boolean normalized) {
        return addedTokens.stream()
                .filter(token -> token.normalized() == normalized)
                .toList();
    }

    /** Whether the model is BPE with no randomness and no marks on parts of words. Old files leave out the type. */
    boolean isPlainBpe(TokenizerFile file) {
        return file.hasMerges()
                && model.path("type").asText("BPE").equals("BPE")
                && model.path("dropout").asDouble() == 0
                && model.path("continuing_subword_prefix").asText("").isEmpty()
                && model.path("end_of_word_suffix").asText("").isEmpty();
    }

    boolean ignoresMerges() {
        return model.path("ignore_merges").asBoolean();
    }

    /** The steps of an entry, in order. A Sequence step is replaced by its members under {@code listKey}. */
    static List<JsonNode> steps(JsonNode entry, String listKey) {
        if (entry.isNull() || entry.isMissingNode()) {
            return List.of();
        }
        if (!hasType(entry, "Sequence")) {
            return List.of(entry);
        }
        return entry.path(listKey)
                .valueStream()
                .flatMap(member -> steps(member, listKey).stream())
                .toList();
    }

    static boolean hasType(JsonNode step, String type) {
        return step.path("type").asText().equals(type);
    }
}
