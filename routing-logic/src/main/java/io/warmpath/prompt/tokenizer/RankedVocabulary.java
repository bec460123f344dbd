package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Rewrites a vocabulary of tiktoken's kind as the tokenizer.json that gives the same ids. Such a vocabulary lists tokens by
 * rank and has no merges: any two tokens merge into one that exists, the lowest rank first.
 */
final class RankedVocabulary {
    private static final int MAX_TOKEN_BYTES = 1024;

    /** In the characters that stand for bytes in a tokenizer.json. */
    private final List<String> tokens = new ArrayList<>();

    /**
     * Adds the token of the next rank.
     *
     * @throws IllegalArgumentException saying what is wrong with it
     */
    void add(String base64) {
        StringBuilder token = new StringBuilder();
        for (byte each : Base64.getDecoder().decode(base64)) {
            token.append(BpeVocabulary.BYTE_CHARACTERS.charAt(each & 0xFF));
        }
        if (token.isEmpty() || token.length() > MAX_TOKEN_BYTES) {
            throw new IllegalArgumentException("a token has from 1 to " + MAX_TOKEN_BYTES + " bytes");
        }
        tokens.add(token.toString());
    }

    int size() {
        return tokens.size();
    }

    /** The special tokens have the ids before the ranked tokens', or else those after them. */
    ObjectNode asTokenizerJson(String pattern, List<String> special, boolean specialFirst) {
        ObjectNode file = JsonFiles.JSON.createObjectNode();
        ObjectNode model = file.putObject("model").put("type", "BPE").put("ignore_merges", true);
        ObjectNode vocabulary = model.putObject("vocab");
        for (int i = 0; i < special.size(); i++) {
            int id = specialFirst ? i : tokens.size() + i;
            vocabulary.put(special.get(i), id);
            file.withArray("added_tokens")
                    .addObject()
                    .put("id", id)
                    .put("content", special.get(i))
                    .put("special", true)
                    .put("single_word", false)
                    .put("lstrip", false)
                    .put("rstrip", false)
                    .put("normalized", false);
        }
        for (int rank = 0; rank < tokens.size(); rank++) {
            vocabulary.put(tokens.get(rank), specialFirst ? special.size() + rank : rank);
        }
        addMerges(model.putArray("merges"));
        file.putObject("pre_tokenizer")
                .put("type", "Sequence")
                .putArray("pretokenizers")
                .add(TokenizerClass.split("Regex", pattern, "Isolated"))
                .add(TokenizerClass.byteLevel(false, false));
        return file.set("decoder", TokenizerClass.byteLevel(true, true));
    }

    private void addMerges(ArrayNode merges) {
        Set<String> known = new HashSet<>(tokens);
        for (String token : tokens) {
            for (int cut = 1; cut < token.length(); cut++) {
                if (known.contains(token.substring(0, cut)) && known.contains(token.substring(cut))) {
                    // As a pair, since "#version" at the start of a line would be a comment.
                    merges.addArray().add(token.substring(0, cut)).add(token.substring(cut));
                }
            }
        }
    }
}
