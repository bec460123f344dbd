package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/** Reads the normalizer, pre-tokenizer and post-processor entries of tokenizer.json. */
final class Steps {
    private Steps() {}

    /** The steps in order, with sequences, whose members are under {@code listKey}, flattened. */
    static List<JsonNode> of(JsonNode entry, String listKey) {
        if (entry.isNull() || entry.isMissingNode()) {
            return List.of();
        }
        if (!is(entry, "Sequence")) {
            return List.of(entry);
        }
        return entry.path(listKey)
                .valueStream()
                .flatMap(member -> of(member, listKey).stream())
                .toList();
    }

    static boolean is(JsonNode step, String type) {
        return step.path("type").asText().equals(type);
    }
}
