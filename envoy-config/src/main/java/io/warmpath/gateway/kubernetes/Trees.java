package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLGenerator;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns YAML into Jackson's trees, and back. */
final class Trees {
    private static final int MAX_VALUES = 5_000_000;
    private static final int MAX_DEPTH = 200;
    private static final YAMLMapper YAML = YAMLMapper.builder()
            .disable(YAMLGenerator.Feature.WRITE_DOC_START_MARKER, YAMLGenerator.Feature.SPLIT_LINES)
            .build();

    private Trees() {}

    /** Of what SnakeYAML has loaded, in which aliases may multiply or loop. */
    static JsonNode of(@Nullable Object loaded) {
        count(loaded, 0, 0);
        return loaded == null ? MissingNode.getInstance() : YAML.valueToTree(loaded);
    }

    private static int count(@Nullable Object value, int depth, int before) {
        if (before > MAX_VALUES || depth > MAX_DEPTH) {
            throw new IllegalArgumentException("with its aliases expanded, a document has over " + MAX_VALUES
                    + " values or " + MAX_DEPTH + " levels");
        }
        int counted = before + 1;
        Collection<?> children =
                value instanceof Map<?, ?> map ? map.values() : value instanceof Collection<?> list ? list : List.of();
        for (Object child : children) {
            counted = count(child, depth + 1, counted);
        }
        return counted;
    }

    static JsonNode parse(String yaml) {
        try {
            return YAML.readTree(yaml);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e.getOriginalMessage(), e);
        }
    }

    static String yaml(JsonNode tree) {
        try {
            return YAML.writeValueAsString(tree);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(e);
        }
    }

    static ObjectNode object() {
        return YAML.createObjectNode();
    }

    /** A copy to change. It is empty if the node is missing. */
    static ObjectNode copy(JsonNode node) {
        return node instanceof ObjectNode object ? object.deepCopy() : object();
    }

    static List<String> texts(JsonNode list) {
        return list.valueStream().map(JsonNode::asText).toList();
    }
}
