package io.warmpath.server.observe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.prometheus.client.Collector;
import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.Counter;
import io.prometheus.client.Histogram;
import io.warmpath.api.Placement;
import io.warmpath.router.RoutingDecision;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Counts what happens to requests. Thread-safe. No label holds anything that a client chose. */
public final class RequestMetrics {
    private final CollectorRegistry registry;

    /** The counters whose first label is the model. */
    private final List<Counter> byModel = new ArrayList<>();

    private final Counter requests;
    private final Counter promptTokens;
    private final Counter cachedTokens;
    private final Counter remotePrefills;
    private final Counter prefillLegs;
    private final Counter peerPulls;
    private final Counter transferFieldsRemoved;
    private final Counter servedElsewhere;
    private final Counter servedByUnknown;
    private final Counter shadowPromptTokens;
    private final Counter shadowCachedTokens;
    private final Counter poolRequests;
    private final Counter releasedEarly;
    private final Counter unsalted;
    private final Histogram decisionSeconds;

    @GuardedBy("this")
    private Set<String> servedAtLastSweep = Set.of();

    RequestMetrics(CollectorRegistry registry) {
        this.registry = registry;
        requests = counter("requests_total", "Requests, by how they were placed.", "model", "mode", "reason");
        promptTokens = counter("prompt_tokens_total", "Prompt tokens placed; estimated in text mode.", "model");
        cachedTokens = counter("cached_tokens_total", "Prompt tokens expected to hit the cache.", "model");
        remotePrefills = counter("remote_prefills_total", "Requests that were given a prefill worker.", "model");
        prefillLegs = counter(
                "prefill_legs_total", "Prefill legs that Warmpath was to send, by how they ended.", "model", "result");
        peerPulls = counter("peer_pulls_total", "Workers that were told to pull a prefix from a peer.", "model");
        transferFieldsRemoved = counter(
                "transfer_fields_removed_total", "Bodies that lost a client's own transfer or bootstrap fields.");
        servedElsewhere = counter(
                "served_elsewhere_total", "Requests that the gateway sent to another worker than ours.", "model");
        servedByUnknown = counter("served_by_unknown_total", "Responses whose worker the gateway did not name.");
        shadowPromptTokens = counter("shadow_prompt_tokens_total", "Prompt tokens compared in shadow mode.", "model");
        shadowCachedTokens = counter(
                "shadow_cached_tokens_total", "Those cached on the gateway's worker, and on ours.", "model", "chooser");
        poolRequests = counter("pool_requests_total", "Requests, by their route's pool.", "pool");
        releasedEarly = counter("request_bytes_released_early_total", "Body bytes freed before their request ended.");
        unsalted = counter("unsalted_requests_total", "Bodies that a tenant's salt could not be put into.");
        decisionSeconds = Histogram.build(
                        "warmpath_decision_seconds", "Time from a request's last byte to its decision.")
                .buckets(.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1)
                .withoutExemplars()
                .register(registry);
    }

    private Counter counter(String name, String help, String... labels) {
        Counter counter = Counter.build("warmpath_" + name, help)
                .labelNames(labels)
                .withoutExemplars()
                .register(registry);
        if (labels.length > 0 && labels[0].equals("model")) {
            byModel.add(counter);
        }
        return counter;
    }

    void decided(Decided decided) {
        RoutingDecision decision = decided.decision();
        requests.labels(
                        decision.model(),
                        decision.mode().label(),
                        decision.reason().label())
                .inc();
        poolRequests.labels(decided.pool()).inc();
        decisionSeconds.observe(decided.routingNanos() / 1e9);
        if (decision.promptTokens() > 0) {
            promptTokens.labels(decision.model()).inc(decision.promptTokens());
            cachedTokens.labels(decision.model()).inc(decision.cachedTokens());
        }
        Placement placement = decision.placement();
        if (placement != null) {
            // Creates the series at 0, so that Prometheus sees the first increment as an increase.
            servedElsewhere.labels(decision.baseModel());
            if (placement.prefillAddress() != null) {
                remotePrefills.labels(decision.baseModel()).inc();
            }
        }
    }

    void servedElsewhere(String model) {
        servedElsewhere.labels(model).inc();
    }

    public void prefillLeg(String model, LegResult result) {
        prefillLegs.labels(model, result.label()).inc();
    }

    public void peerPull(String model) {
        peerPulls.labels(model).inc();
    }

    public void transferFieldsRemoved() {
        transferFieldsRemoved.inc();
    }

    void servedByUnknown() {
        servedByUnknown.inc();
    }

    void compared(String model, int prompt, int cachedOnGateways, int cachedOnOurs) {
        shadowPromptTokens.labels(model).inc(prompt);
        shadowCachedTokens.labels(model, "gateway").inc(cachedOnGateways);
        shadowCachedTokens.labels(model, "warmpath").inc(cachedOnOurs);
    }

    public void unsalted() {
        unsalted.inc();
    }

    public void releasedEarly(int bytes) {
        if (bytes > 0) {
            releasedEarly.inc(bytes);
        }
    }

    /** Drops the series of models that are served neither now nor at the last call, as adapters come and go. */
    public synchronized void sweep(Set<String> served) {
        for (Counter counter : byModel) {
            for (Collector.MetricFamilySamples.Sample sample : counter.collect().get(0).samples) {
                String model = sample.labelValues.get(0);
                if (!model.isEmpty() && !served.contains(model) && !servedAtLastSweep.contains(model)) {
                    counter.remove(sample.labelValues.toArray(String[]::new));
                }
            }
        }
        servedAtLastSweep = served;
    }
}
