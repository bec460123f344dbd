package io.warmpath.gateway.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.warmpath.gateway.CannotAttachException;
import java.util.Comparator;

/** A Kubernetes object as it was read. */
public record Manifest(Kind kind, ObjectName id, JsonNode json) {
    static final String MANAGED_BY = "app.kubernetes.io/managed-by";

    /** Marks a user's object that we print again with a change. Its value says which. */
    static final String EDITED = "warmpath/edited";

    static final String PREVIOUS_PICKER = "warmpath/previous-picker";

    /** In which Istio and Envoy Gateway let policies win. */
    static final Comparator<Manifest> OLDEST_FIRST = Comparator.<Manifest, String>comparing(
                    object -> object.json.at("/metadata/creationTimestamp").asText())
            .thenComparing(object -> object.id.name());

    public static Manifest of(Kind kind, JsonNode json, String defaultNamespace) {
        return new Manifest(kind, ObjectName.of(json.path("metadata"), defaultNamespace), json);
    }

    JsonNode spec() {
        return json.path("spec");
    }

    JsonNode labels() {
        return json.at("/metadata/labels");
    }

    /** Empty if it is absent. */
    String annotation(String key) {
        return json.at("/metadata/annotations").path(key).asText();
    }

    boolean isOurs() {
        return labels().path(MANAGED_BY).asText().equals("warmpath");
    }

    /** Whether all of a selector's labels are among these. */
    static boolean selects(JsonNode matchLabels, JsonNode labels) {
        return matchLabels
                .propertyStream()
                .allMatch(label -> labels.has(label.getKey())
                        && labels.path(label.getKey())
                                .asText()
                                .equals(label.getValue().asText()));
    }

    CannotAttachException refusal(String why) {
        return new CannotAttachException(this + ": " + why);
    }

    /** The change comes as a command, on a line of its own. */
    CannotAttachException refusal(String why, JsonNode specPatch) {
        String patch =
                JsonNodeFactory.instance.objectNode().set("spec", specPatch).toString();
        return refusal(why + " Make this change, in its source too, and run this again:\n  kubectl -n " + id.namespace()
                + " patch " + kind.resource() + " " + id.name() + " --type merge -p '" + patch.replace("'", "'\\''")
                + "'");
    }

    @Override
    public String toString() {
        return kind.label + " " + (kind == Kind.GATEWAY_CLASS ? id.name() : id);
    }
}
