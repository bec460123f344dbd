package io.warmpath.server.discovery;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.google.common.base.Throwables;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.warmpath.gateway.kubernetes.Kind;
import io.warmpath.gateway.kubernetes.Manifest;
import io.warmpath.gateway.kubernetes.Manifests;
import io.warmpath.gateway.kubernetes.ObjectName;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The objects in the cluster of kubectl's current context. It only ever sends GET. */
public final class LiveManifests implements Manifests, AutoCloseable {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int RETRIES = 2;

    private final KubernetesClient client;
    private final Map<String, JsonNode> answers = new HashMap<>();

    public LiveManifests() throws IOException {
        try {
            client = new KubernetesClientBuilder()
                    .editOrNewConfig()
                    .withRequestRetryBackoffLimit(RETRIES)
                    .endConfig()
                    .build();
        } catch (KubernetesClientException e) {
            throw new IOException(
                    "cannot read kubectl's configuration: "
                            + Throwables.getRootCause(e).getMessage(),
                    e);
        }
    }

    @Override
    public List<Manifest> list(Kind kind, @Nullable String namespace) {
        return get(kind, kind.path(namespace))
                .path("items")
                .valueStream()
                .map(item -> Manifest.of(kind, item, ""))
                .toList();
    }

    @Override
    public Optional<Manifest> find(Kind kind, ObjectName id) {
        return Optional.of(get(kind, kind.path(id.namespace()) + "/" + id.name()))
                .filter(found -> found.path("metadata").has("name"))
                .map(found -> Manifest.of(kind, found, ""));
    }

    @Override
    public String place() {
        return "in the cluster at " + client.getMasterUrl();
    }

    private JsonNode get(Kind kind, String path) {
        return answers.computeIfAbsent(path, unasked -> {
            try {
                String body = client.raw(path);
                return body == null ? MissingNode.getInstance() : JSON.readTree(body);
            } catch (KubernetesClientException | JsonProcessingException e) {
                String cause = e instanceof KubernetesClientException refused && refused.getStatus() != null
                        ? refused.getStatus().getMessage()
                        : Throwables.getRootCause(e).toString();
                throw new UncheckedIOException(new IOException(
                        "cannot read " + kind.resource() + " " + place() + ": " + cause
                                + ". With --manifests DIR, attach reads files instead.",
                        e));
            }
        });
    }

    @Override
    public void close() {
        client.close();
    }
}
