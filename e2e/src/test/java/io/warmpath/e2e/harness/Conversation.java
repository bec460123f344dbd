package io.warmpath.e2e.harness;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** A chat whose text no other conversation shares, apart from its system prompt. */
public final class Conversation {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final AtomicLong NEXT_SEED = new AtomicLong();

    /** Each is one token. */
    private static final List<String> WORDS =
            List.of("river stone lamp garden window paper cloud engine market bridge forest letter".split(" "));

    private final String model;
    private final ArrayNode messages = JSON.createArrayNode();

    public Conversation() {
        this(Workers.MODEL);
    }

    public Conversation(String model) {
        this(model, "Answer briefly.", 300);
    }

    public Conversation(String model, String systemPrompt, int questionWords) {
        this.model = model;
        add("system", systemPrompt);
        add("user", freshWords(questionWords));
    }

    public static String freshWords(int count) {
        return new SplittableRandom(NEXT_SEED.incrementAndGet())
                .ints(count, 0, WORDS.size())
                .mapToObj(WORDS::get)
                .collect(Collectors.joining(" "));
    }

    public Conversation nextTurn() {
        return nextTurn(20);
    }

    public Conversation nextTurn(int words) {
        add("assistant", freshWords(10));
        add("user", freshWords(words));
        return this;
    }

    /** A request for one token. */
    public String body() {
        return request().put("max_tokens", 1).toString();
    }

    public ObjectNode request() {
        return JSON.createObjectNode().put("model", model).set("messages", messages);
    }

    private void add(String role, String content) {
        messages.addObject().put("role", role).put("content", content);
    }
}
