package io.warmpath.server.config;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.Tag;

/** Turns YAML into the values that the same JSON would give a template. */
final class TemplateValues extends SafeConstructor {
    private final Setting place;

    TemplateValues(Setting place) {
        super(new LoaderOptions());
        this.place = place;
        // Templates get dates as text, and know no 32-bit integers.
        yamlConstructors.put(Tag.TIMESTAMP, new ConstructYamlStr());
        yamlConstructors.put(Tag.INT, new ConstructYamlInt() {
            @Override
            public Object construct(Node node) {
                Object number = super.construct(node);
                return number instanceof Integer small ? Long.valueOf(small) : number;
            }
        });
    }

    Map<String, Object> mapping(@Nullable Node node) {
        if (place.entries().isEmpty()) {
            return Map.of();
        }
        Map<String, Object> values = new LinkedHashMap<>();
        ((Map<?, ?>) constructDocument(node)).forEach((key, value) -> values.put(String.valueOf(key), value));
        return Collections.unmodifiableMap(values);
    }
}
