package io.warmpath.gateway.kubernetes;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.gateway.Attachment;
import io.warmpath.gateway.YamlText;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The resources to print for one route, and what to say of them. */
final class Plan {
    /** On each resource that serves one route: which, and all the resources that it needs. Removal reads these. */
    static final String ROUTE = "warmpath/route";

    static final String RESOURCES = "warmpath/resources";

    private static final String RESOURCE = """
            ---
            apiVersion: ${apiVersion}
            kind: ${kind}
            metadata:
              name: ${name}
              namespace: ${namespace}
              ${more}
            ${body}
            """;

    /** An object of ours. */
    record Reference(Kind kind, ObjectName id) {
        /** Empty if the text is not what {@link #toString} writes. */
        static Optional<Reference> parse(String text) {
            String[] parts = text.split("/", -1);
            return Stream.of(Kind.values())
                    .filter(kind -> parts.length == 3 && kind.label.equals(parts[0]))
                    .map(kind -> new Reference(kind, new ObjectName(parts[1], parts[2])))
                    .findFirst();
        }

        String yaml(String moreMetadata, String body) {
            return YamlText.of(RESOURCE)
                    .with("apiVersion", kind.apiVersion)
                    .with("kind", kind.label)
                    .with("name", YamlText.quoted(id.name()))
                    .with("namespace", YamlText.quoted(id.namespace()))
                    .with("more", moreMetadata)
                    .with("body", body)
                    .fill();
        }

        String title() {
            return kind.label + " " + id;
        }

        @Override
        public String toString() {
            return kind.label + "/" + id;
        }
    }

    private record Resource(String body, boolean shared, Map<String, String> annotations) {}

    private final Reference route;
    private final Map<Reference, Resource> resources = new LinkedHashMap<>();
    private final StringBuilder edited = new StringBuilder();
    private final Set<String> changes = new LinkedHashSet<>();
    private final Set<String> warnings = new LinkedHashSet<>();

    Plan(Manifest route) {
        this.route = new Reference(route.kind(), route.id());
    }

    /** A resource for this route alone. */
    void add(Kind kind, ObjectName id, String body, Map<String, String> annotations, String purpose) {
        put(new Reference(kind, id), new Resource(body, false, annotations), purpose);
    }

    /** One that other routes may need too, and that is the same for all. */
    void share(Kind kind, ObjectName id, String body, String purpose) {
        put(new Reference(kind, id), new Resource(body, true, Map.of()), purpose);
    }

    private void put(Reference reference, Resource resource, String purpose) {
        resources.put(reference, resource);
        changes.add(reference.title() + ": " + purpose);
    }

    /** Prints a user's object again. One that we have changed before is printed too, so that the output stays the same. */
    void edit(Manifest before, Manifest after, String change) {
        if (before.json().equals(after.json())
                && before.annotation(Manifest.EDITED).isEmpty()) {
            return;
        }
        ObjectNode object = Trees.object()
                .put("apiVersion", after.json().path("apiVersion").asText(after.kind().apiVersion))
                .put("kind", after.kind().label);
        ObjectNode metadata = Trees.copy(after.json().path("metadata"))
                .put("namespace", after.id().namespace())
                .without(List.of("resourceVersion", "uid", "creationTimestamp", "generation", "managedFields"));
        metadata.set(
                "annotations",
                Trees.copy(metadata.path("annotations"))
                        .put(Manifest.EDITED, change)
                        .without("kubectl.kubernetes.io/last-applied-configuration"));
        object.set("metadata", metadata);
        edited.append("---\n").append(Trees.yaml(object.set("spec", after.spec())));
        changes.add("your " + before + ": " + change);
        warnings.add(
                before
                        + " is yours, and is printed with a change. Make that change in its source too, or your next deployment undoes it.");
    }

    void warn(String warning) {
        warnings.add(warning);
    }

    Set<Reference> references() {
        return resources.keySet();
    }

    Attachment attachment(String heading) {
        StringBuilder text = new StringBuilder("# " + heading + "\n");
        resources.forEach((reference, resource) -> {
            Map<String, String> annotations = new TreeMap<>(resource.annotations());
            if (!resource.shared()) {
                annotations.put(ROUTE, route.toString());
                annotations.put(
                        RESOURCES,
                        resources.keySet().stream().map(Reference::toString).collect(joining(" ")));
            }
            String lines = annotations.entrySet().stream()
                    .map(entry -> "\n  " + entry.getKey() + ": " + YamlText.quoted(entry.getValue()))
                    .collect(joining());
            text.append(reference.yaml(
                    "labels: {" + Manifest.MANAGED_BY + ": warmpath}"
                            + (lines.isEmpty() ? "" : "\nannotations:" + lines),
                    resource.body()));
        });
        return new Attachment(text.append(edited).toString(), List.copyOf(changes), List.copyOf(warnings));
    }
}
