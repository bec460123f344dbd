package io.warmpath.gateway.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;

/** Makes Warmpath an InferencePool's endpoint picker, and gives the pool its own back. */
final class InferencePools {
    private static final String PICKER = "endpointPickerRef";

    private InferencePools() {}

    static void attach(Request request, Plan plan) {
        WarmpathService warmpath = request.warmpath();
        Manifest pool = request.objects()
                .require(
                        Kind.INFERENCE_POOL,
                        request.route().workers().id(),
                        request.route().manifest() + " leads to it.");
        JsonNode picker = pool.spec().path(PICKER);
        ObjectNode edited = Trees.copy(pool.json());
        if (!pool.id().namespace().equals(warmpath.id().namespace())) {
            throw pool.refusal("its endpoint picker must be in its own namespace, and Warmpath is in "
                    + warmpath.id().namespace() + ". Install a Warmpath there.");
        } else if (warmpath.shadow()) {
            throw pool.refusal(
                    "a pool has one endpoint picker, so a Warmpath in shadow mode would leave it with none that steers. Turn routing.shadow off, or try shadow mode on a route to the workers' Service.");
        } else if (!picks(pool, warmpath.id())) {
            edited.withObject("/metadata")
                    .set(
                            "annotations",
                            Trees.copy(pool.json().at("/metadata/annotations"))
                                    .put(Manifest.PREVIOUS_PICKER, picker.toString()));
            edited.withObject("/spec").set(PICKER, picker(request));
        } else if (picker.at("/port/number").asInt() != warmpath.port()
                || !picker.path("failureMode")
                        .asText("FailClose")
                        .equals(picker(request).path("failureMode").asText())) {
            edited.withObject("/spec").set(PICKER, picker(request));
        }
        plan.edit(pool, new Manifest(pool.kind(), pool.id(), edited), "its endpoint picker is Warmpath");
    }

    static JsonNode picker(Request request) {
        ObjectNode picker = Trees.object()
                .put("group", "")
                .put("kind", "Service")
                .put("name", request.warmpath().id().name());
        picker.putObject("port").put("number", request.warmpath().port());
        return picker.put("failureMode", request.options().failsClosed() ? "FailClose" : "FailOpen");
    }

    /** Throws while a pool of this route has Warmpath in place of the picker that it had. */
    static void requireDetached(Manifests objects, Manifest route, ObjectName warmpath) {
        Rule.of(route).stream()
                .flatMap(rule -> rule.backends().stream())
                .filter(Rule.Backend::isInferencePool)
                .flatMap(backend -> objects.find(Kind.INFERENCE_POOL, backend.id()).stream())
                .filter(pool -> picks(pool, warmpath)
                        && pool.annotation(Manifest.PREVIOUS_PICKER).startsWith("{"))
                .findFirst()
                .ifPresent(pool -> {
                    ObjectNode previous = Trees.copy(Trees.parse(pool.annotation(Manifest.PREVIOUS_PICKER)));
                    previous.put("failureMode", previous.path("failureMode").asText("FailClose"));
                    throw pool.refusal(
                            "it needs its own endpoint picker back first.",
                            Trees.object().set(PICKER, previous));
                });
    }

    private static boolean picks(Manifest pool, ObjectName warmpath) {
        return ObjectName.of(pool.spec().path(PICKER), pool.id().namespace()).equals(warmpath);
    }

    /** The host of the Service that Istio makes for a pool. */
    static String istioHost(ObjectName pool) {
        try {
            String hash = HexFormat.of()
                    .formatHex(
                            MessageDigest.getInstance("SHA-256")
                                    .digest(pool.name().getBytes(UTF_8)),
                            0,
                            4);
            return new ObjectName(
                            pool.namespace(),
                            pool.name().substring(0, Math.min(pool.name().length(), 51)) + "-ip-" + hash)
                    .host();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
