package io.warmpath.prompt.tokenizer;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.testing.Assets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Makes small tokenizer folders by changing real ones. */
final class Folders {
    private static final ObjectMapper JSON =
            JsonMapper.builder().enable(JsonReadFeature.ALLOW_SINGLE_QUOTES).build();
    private static final int KEPT_IDS = 3000;
    private static final Map<String, ObjectNode> SHRUNK = new HashMap<>();

    private Folders() {}

    static Tokenizer uncached(Path folder) throws IOException {
        return Tokenizer.load(folder, new SegmentCache(0, new Random(1)));
    }

    /** A test tokenizer cut down to its first ids, with {@code changes} merged in. JSON may use single quotes. */
    static Path variant(Path parent, String base, String changes, String config) throws IOException {
        ObjectNode tokenizer = shrunk(base).deepCopy();
        ObjectNode changed = (ObjectNode) JSON.readTree(changes);
        if (changed.remove("model") instanceof ObjectNode model) {
            (model.has("type") ? tokenizer.putObject("model") : tokenizer.withObjectProperty("model")).setAll(model);
        }
        Path folder = Files.createTempDirectory(parent, base);
        JSON.writeValue(folder.resolve("tokenizer.json").toFile(), tokenizer.setAll(changed));
        write(folder, "tokenizer_config.json", config);
        return folder;
    }

    static void write(Path folder, String name, String json) throws IOException {
        JSON.writeValue(folder.resolve(name).toFile(), JSON.readTree(json));
    }

    /** An added token's JSON, with the named options on. */
    static String token(String content, String options) {
        return Stream.of("single_word", "lstrip", "rstrip", "normalized", "special")
                .map(option -> "'" + option + "':" + options.contains(option))
                .collect(Collectors.joining(",", "{'id':0,'content':'" + content + "',", "}"));
    }

    /** A byte-level pre-tokenizer's JSON. */
    static String splitting(List<String> patterns) throws IOException {
        StringBuilder steps = new StringBuilder();
        for (String pattern : patterns) {
            steps.append("{'type':'Split','behavior':'Isolated','invert':false,'pattern':{'Regex':")
                    .append(JSON.writeValueAsString(pattern))
                    .append("}},");
        }
        return "{'type':'Sequence','pretokenizers':[" + steps
                + "{'type':'ByteLevel','add_prefix_space':false,'trim_offsets':true,'use_regex':false}]}";
    }

    private static ObjectNode shrunk(String name) throws IOException {
        if (!SHRUNK.containsKey(name)) {
            ObjectNode tokenizer = (ObjectNode) JSON.readTree(
                    Assets.tokenizer(name).resolve("tokenizer.json").toFile());
            ObjectNode vocabulary = tokenizer.withObject("/model/vocab");
            vocabulary
                    .properties()
                    .removeIf(entry -> entry.getValue().asInt() >= KEPT_IDS
                            && entry.getKey().length() > 1);
            int id = 0;
            for (Map.Entry<String, JsonNode> entry : vocabulary.properties()) {
                entry.setValue(vocabulary.numberNode(id++));
            }
            tokenizer
                    .withArray("/model/merges")
                    .removeIf(merge -> !Stream.of(merge.asText().split(" ", 2)).allMatch(vocabulary::has)
                            || !vocabulary.has(merge.asText().replace(" ", "")));
            SHRUNK.put(name, tokenizer);
        }
        return SHRUNK.get(name);
    }
}
