package io.warmpath.prompt.tokenizer;

import static io.warmpath.prompt.tokenizer.JsonFiles.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A tokenizer.json while it is being loaded. Its vocabulary and merges are streamed, as a tree of them is huge. */
final class TokenizerFile {
    private record Span(int offset, int length) {}

    private final Path path;
    private final byte[] bytes;
    private final ObjectNode entries = JSON.createObjectNode();
    private final ObjectNode model = JSON.createObjectNode();
    private final Map<String, Integer> vocabulary = new HashMap<>();
    private @Nullable Span vocabularySpan;
    private @Nullable Span mergesSpan;
    private int mergeCount;

    private TokenizerFile(Path path, byte[] bytes) {
        this.path = path;
        this.bytes = bytes;
    }

    static TokenizerFile read(Path path) throws IOException {
        return parse(path, JsonFiles.bytes(path));
    }

    static TokenizerFile parse(Path path, byte[] bytes) throws IOException {
        TokenizerFile file = new TokenizerFile(path, bytes);
        try (JsonParser parser = JSON.createParser(file.bytes)) {
            file.readEntries(parser);
        } catch (JsonProcessingException e) {
            throw JsonFiles.malformed(path, e);
        }
        if (file.vocabulary.isEmpty()) {
            throw file.fault("model.vocab is missing or empty");
        }
        return file;
    }

    /** A top-level entry other than the model. */
    JsonNode entry(String name) {
        return entries.path(name);
    }

    JsonNode modelSettings() {
        return model;
    }

    Map<String, Integer> vocabulary() {
        return vocabulary;
    }

    boolean hasMerges() {
        return mergesSpan != null;
    }

    int mergeCount() {
        return mergeCount;
    }

    String vocabularyJson() {
        return text(Objects.requireNonNull(vocabularySpan));
    }

    String mergesJson() {
        return text(Objects.requireNonNull(mergesSpan));
    }

    IOException fault(String cause) {
        return new IOException(path + ": " + cause);
    }

    /** Three ids for each, best first: left, right and merged. */
    int[] merges() throws IOException {
        IntStream.Builder ids = IntStream.builder();
        Span span = Objects.requireNonNull(mergesSpan);
        try (JsonParser parser = JSON.createParser(bytes, span.offset(), span.length())) {
            parser.nextToken();
            for (int index = 0; parser.nextToken() != JsonToken.END_ARRAY; index++) {
                String left;
                String right;
                if (parser.isExpectedStartArrayToken()) {
                    left = parser.nextTextValue();
                    right = left == null ? null : parser.nextTextValue();
                    right = right != null && parser.nextToken() == JsonToken.END_ARRAY ? right : null;
                } else {
                    String pair = parser.getText();
                    if (pair.startsWith("#version")) {
                        continue;
                    }
                    int space = pair.indexOf(' ');
                    left = space < 0 ? null : pair.substring(0, space);
                    right = pair.substring(space + 1);
                }
                if (left == null || right == null) {
                    throw fault("model.merges[" + index + "] is not a pair of tokens");
                }
                ids.add(idInMerge(left, index)).add(idInMerge(right, index)).add(idInMerge(left.concat(right), index));
            }
        } catch (JsonProcessingException e) {
            throw fault("model.merges is not valid JSON: " + e.getOriginalMessage());
        }
        return ids.build().toArray();
    }

    private int idInMerge(String token, int index) throws IOException {
        Integer id = vocabulary.get(token);
        if (id == null) {
            throw fault("model.merges[" + index + "] needs \"" + token + "\", which is not in model.vocab");
        }
        return id;
    }

    private void readEntries(JsonParser parser) throws IOException {
        if (parser.nextToken() != JsonToken.START_OBJECT) {
            throw fault("it must hold a JSON object");
        }
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            if (parser.nextToken() == JsonToken.START_OBJECT && name.equals("model")) {
                readModel(parser);
            } else {
                entries.set(name, JSON.readTree(parser));
            }
        }
    }

    private void readModel(JsonParser parser) throws IOException {
        for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
            JsonToken value = parser.nextToken();
            int start = offset(parser);
            if (name.equals("vocab") && value.isStructStart()) {
                if (value == JsonToken.START_OBJECT) {
                    readVocabulary(parser);
                } else {
                    readScoredVocabulary(parser);
                }
                vocabularySpan = new Span(start, offset(parser) + 1 - start);
            } else if (name.equals("merges") && value == JsonToken.START_ARRAY) {
                for (; parser.nextToken() != JsonToken.END_ARRAY; parser.skipChildren()) {
                    mergeCount++;
                }
                mergesSpan = new Span(start, offset(parser) + 1 - start);
            } else {
                model.set(name, JSON.readTree(parser));
            }
        }
    }

    private void readVocabulary(JsonParser parser) throws IOException {
        for (String token = parser.nextFieldName(); token != null; token = parser.nextFieldName()) {
            int id = parser.nextIntValue(-1);
            if (id < 0) {
                throw fault("the id of \"" + token + "\" in model.vocab is not a whole number of 0 or more");
            }
            vocabulary.put(token, id);
        }
    }

    /** Unigram's form: {@code [token, score]} pairs in order of id. */
    private void readScoredVocabulary(JsonParser parser) throws IOException {
        for (int id = 0; parser.nextToken() != JsonToken.END_ARRAY; id++) {
            JsonNode scored = JSON.readTree(parser);
            vocabulary.put(scored.path(0).asText(), id);
        }
    }

    private static int offset(JsonParser parser) {
        return (int) parser.currentTokenLocation().getByteOffset();
    }

    private String text(Span span) {
        return new String(bytes, span.offset(), span.length(), UTF_8);
    }
}
