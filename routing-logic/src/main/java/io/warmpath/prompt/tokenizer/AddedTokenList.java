package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects added tokens and numbers them as the library does: in order of arrival, whatever ids the files state. */
final class AddedTokenList {
    private final Map<String, Integer> vocabulary;
    private final Map<String, AddedToken> byContent = new LinkedHashMap<>();
    private int nextId;

    AddedTokenList(Map<String, Integer> vocabulary) {
        this.vocabulary = vocabulary;
        nextId = vocabulary.size();
    }

    /** Adds a token, or changes its options. It is an object with options, or the text of a special token. */
    void put(JsonNode token) {
        String content = content(token);
        if (content.isEmpty()) {
            return;
        }
        AddedToken known = byContent.get(content);
        int id = known != null ? known.id() : vocabulary.getOrDefault(content, nextId);
        nextId = Math.max(nextId, id + 1);
        boolean special = token.isTextual() || token.path("special").asBoolean();
        byContent.put(
                content,
                new AddedToken(
                        content,
                        id,
                        token.path("single_word").asBoolean(),
                        token.path("lstrip").asBoolean(),
                        token.path("rstrip").asBoolean(),
                        token.path("normalized").asBoolean(!special)));
    }

    void putIfAbsent(JsonNode token) {
        if (!byContent.containsKey(content(token))) {
            put(token);
        }
    }

    List<AddedToken> tokens() {
        return List.copyOf(byContent.values());
    }

    static String content(JsonNode token) {
        return token.isTextual() ? token.asText() : token.path("content").asText("");
    }
}
