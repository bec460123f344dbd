package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.regex.Pattern;

/** A Kubernetes object's namespace and name. */
public record ObjectName(String namespace, String name) {
    private static final Pattern NAME = Pattern.compile("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?");

    /** Reads {@code NAMESPACE/NAME} or {@code NAME}. */
    public static ObjectName parse(String text, String defaultNamespace) {
        int slash = text.indexOf('/');
        ObjectName parsed =
                new ObjectName(slash < 0 ? defaultNamespace : text.substring(0, slash), text.substring(slash + 1));
        if (!NAME.matcher(parsed.namespace).matches()
                || !NAME.matcher(parsed.name).matches()) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not a Kubernetes name, with or without its NAMESPACE/");
        }
        return parsed;
    }

    /** From a reference with a {@code name}, and perhaps a {@code namespace}. */
    static ObjectName of(JsonNode reference, String defaultNamespace) {
        return new ObjectName(
                reference.path("namespace").asText(defaultNamespace),
                reference.path("name").asText());
    }

    /** That of a Service with this name. */
    String host() {
        return name + "." + namespace + ".svc.cluster.local";
    }

    @Override
    public String toString() {
        return namespace + "/" + name;
    }
}
