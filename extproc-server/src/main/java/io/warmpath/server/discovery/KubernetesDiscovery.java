package io.warmpath.server.discovery;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.dsl.base.ResourceDefinitionContext;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.warmpath.log.FaultLog;
import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.Members;
import io.warmpath.server.runtime.Threads;
import io.warmpath.time.Throttle;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Follows pods, by label or through an InferencePool. Informers keep their view while the API server is away, and list
 * again when it is back. All else happens on one thread.
 */
final class KubernetesDiscovery implements Discovery {
    private static final Logger LOG = LoggerFactory.getLogger(KubernetesDiscovery.class);
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final long WARN_EVERY_NANOS = Duration.ofSeconds(30).toNanos();
    private static final long POLL_MILLIS = 100;

    private static final ResourceDefinitionContext INFERENCE_POOLS = new ResourceDefinitionContext.Builder()
            .withGroup("inference.networking.k8s.io")
            .withVersion("v1")
            .withKind("InferencePool")
            .withPlural("inferencepools")
            .withNamespaced(true)
            .build();

    private record Watched(Members.Pods selection, SharedIndexInformer<Pod> informer) {}

    private final ScheduledExecutorService thread =
            Executors.newSingleThreadScheduledExecutor(Threads.named("kubernetes"));
    private final KubernetesClient client = new KubernetesClientBuilder().build();
    private final Members source;
    private final EventPorts ports;
    private final Consumer<List<Member>> onChange;
    private final @Nullable SharedIndexInformer<GenericKubernetesResource> inferencePool;
    private final AtomicBoolean changed = new AtomicBoolean(true);
    private final Throttle warnings = new Throttle();
    private @Nullable Watched pods;

    @SuppressWarnings("FutureReturnValueIgnored") // the task catches its own failures
    KubernetesDiscovery(Members source, EventPorts ports, Consumer<List<Member>> onChange) {
        this.source = source;
        this.ports = ports;
        this.onChange = onChange;
        this.inferencePool = source instanceof Members.OfInferencePool pool
                ? started(client.genericKubernetesResources(INFERENCE_POOLS)
                        .inNamespace(namespace(pool.namespace()))
                        .withName(pool.name())
                        .runnableInformer(0))
                : null;
        // Polling turns a rollout's burst of events into few changes of the fleet.
        thread.scheduleWithFixedDelay(this::poll, 0, POLL_MILLIS, TimeUnit.MILLISECONDS);
    }

    private String namespace(@Nullable String named) {
        return named != null ? named : Objects.requireNonNullElse(client.getNamespace(), "default");
    }

    private <T> SharedIndexInformer<T> started(SharedIndexInformer<T> informer) {
        informer.exceptionHandler((isStarted, failure) -> {
            warn("cannot watch " + client.getMasterUrl() + ", and keeps trying: " + failure.getMessage());
            return true;
        });
        informer.addEventHandler(new ResourceEventHandler<T>() {
            @Override
            public void onAdd(T added) {
                changed.set(true);
            }

            @Override
            public void onUpdate(T before, T after) {
                changed.set(true);
            }

            @Override
            public void onDelete(T deleted, boolean missed) {
                changed.set(true);
            }
        });
        informer.start();
        return informer;
    }

    private void warn(String trouble) {
        if (warnings.tryPass(WARN_EVERY_NANOS, System.nanoTime())) {
            LOG.warn("Discovery {}", trouble);
        }
    }

    private void poll() {
        FaultLog.supervise(LOG, "Following Kubernetes failed", () -> {
            if (changed.getAndSet(false) && !report()) {
                changed.set(true);
            }
        });
    }

    /** Returns false if an informer has yet to sync, so that the caller tries again. */
    private boolean report() {
        Members.Pods selection = selection();
        if (selection == null) {
            return false;
        }
        Watched watched = pods;
        if (watched == null || !watched.selection().equals(selection)) {
            if (watched != null) {
                watched.informer().close();
            }
            watched = new Watched(
                    selection,
                    started(client.pods()
                            .inNamespace(namespace(selection.namespace()))
                            .withLabelSelector(selection.selector())
                            .runnableInformer(0)));
            pods = watched;
        }
        if (!watched.informer().hasSynced()) {
            return false;
        }
        onChange.accept(Pods.members(watched.informer().getStore().list(), selection.ports(), ports));
        return true;
    }

    /** An InferencePool that has been deleted goes on selecting what it last did. */
    private Members.@Nullable Pods selection() {
        if (!(source instanceof Members.OfInferencePool named) || inferencePool == null) {
            return (Members.Pods) source;
        }
        List<GenericKubernetesResource> found = inferencePool.getStore().list();
        if (found.isEmpty()) {
            if (inferencePool.hasSynced()) {
                warn("finds no InferencePool " + named.name() + " in namespace " + namespace(named.namespace()));
            }
            return pods == null ? null : pods.selection();
        }
        JsonNode spec = JSON.valueToTree(found.get(0).getAdditionalProperties().get("spec"));
        String selector = spec.at("/selector/matchLabels")
                .propertyStream()
                .map(label -> label.getKey() + "=" + label.getValue().asText())
                .sorted()
                .collect(Collectors.joining(","));
        List<Integer> numbers = spec.path("targetPorts")
                .valueStream()
                .map(port -> port.path("number").asInt())
                .toList();
        return new Members.Pods(named.namespace(), selector, numbers);
    }

    @Override
    public void close() {
        thread.shutdownNow();
        client.close();
    }
}
