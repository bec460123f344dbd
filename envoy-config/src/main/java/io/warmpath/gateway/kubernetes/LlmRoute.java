package io.warmpath.gateway.kubernetes;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.gateway.kubernetes.Rule.Backend;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A route, and those of its rules that lead to the workers. */
record LlmRoute(Manifest manifest, List<Rule> rules) {
    /** The workers are the backend with this name, or else the route's only one. */
    static LlmRoute of(Manifest route, @Nullable String workers) {
        List<Rule> all = Rule.of(route);
        List<ObjectName> backends = all.stream()
                .flatMap(rule -> rule.backends().stream())
                .map(Backend::id)
                .distinct()
                .toList();
        List<ObjectName> chosen = backends.stream()
                .filter(id -> workers == null
                        || id.name().equals(workers)
                        || id.toString().equals(workers))
                .toList();
        if (chosen.size() != 1) {
            throw route.refusal(
                    backends.isEmpty()
                            ? "no rule leads to a backend. Name the route that leads to the workers."
                            : "its rules lead to "
                                    + backends.stream()
                                            .map(ObjectName::toString)
                                            .collect(joining(" and "))
                                    + ". Say which is the workers' with --workers-service.");
        }
        List<Rule> rules = all.stream()
                .filter(rule -> rule.backends().stream()
                        .anyMatch(backend -> backend.id().equals(chosen.get(0))))
                .toList();
        for (Rule rule : rules) {
            String kind = rule.backends().get(0).kind();
            if (rule.backends().size() > 1) {
                throw route.refusal(
                        rule.title()
                                + " splits its requests between backends, and the gateway would not tell Warmpath which it drew. Lead it to one Service that selects all of these workers.");
            } else if (!kind.equals(Kind.SERVICE.label) && !kind.equals(Kind.INFERENCE_POOL.label)) {
                throw route.refusal(rule.title() + " leads to the " + kind + " "
                        + chosen.get(0).name()
                        + ", which lists no pods to choose from. Lead it to the workers' Service.");
            } else if (!kind.equals(rules.get(0).backends().get(0).kind())) {
                throw route.refusal("it leads to both a Service and an InferencePool named "
                        + chosen.get(0).name() + ". Give each an HTTPRoute of its own.");
            }
        }
        return new LlmRoute(route, rules);
    }

    ObjectName id() {
        return manifest.id();
    }

    Backend workers() {
        return rules.get(0).backends().get(0);
    }

    boolean leadsOnlyToWorkers() {
        return rules.size() == Rule.of(manifest).size();
    }

    /** Patches and policies find a rule only by its name, so the plan gives one to each that lacks it. */
    LlmRoute withNamedRules(Plan plan) {
        ObjectNode edited = Trees.copy(manifest.json());
        for (Rule rule : rules) {
            if (rule.name().isEmpty()) {
                edited.withObject("/spec/" + Rule.listOf(manifest) + "/" + rule.index())
                        .put("name", id().namespace() + "-" + id().name().replace('.', '-') + "-" + rule.index());
            }
        }
        Manifest named = new Manifest(manifest.kind(), id(), edited);
        plan.edit(manifest, named, "its rules for the workers have names, which changes no traffic");
        List<Rule> renamed = Rule.of(named);
        return new LlmRoute(
                named, rules.stream().map(rule -> renamed.get(rule.index())).toList());
    }

    /** The Gateways of an HTTPRoute or a VirtualService, of whichever kind that takes. */
    static List<ObjectName> gatewaysOf(Manifest route) {
        String namespace = route.id().namespace();
        Stream<ObjectName> ofHttpRoute = route.spec()
                .path("parentRefs")
                .valueStream()
                .filter(parent -> parent.path("kind").asText("Gateway").equals("Gateway"))
                .map(parent -> ObjectName.of(parent, namespace));
        Stream<ObjectName> ofVirtualService = Trees.texts(route.spec().path("gateways")).stream()
                .filter(name -> !name.equals("mesh"))
                .map(name -> name.split("/", 2))
                .map(parts -> new ObjectName(
                        parts.length == 1 || parts[0].equals(".") ? namespace : parts[0], parts[parts.length - 1]));
        return Stream.concat(ofHttpRoute, ofVirtualService).distinct().toList();
    }
}
