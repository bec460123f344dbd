package io.warmpath.server.observe;

import io.prometheus.client.Counter;
import io.prometheus.client.Histogram;
import io.warmpath.api.Placement;
import io.warmpath.router.RoutingDecision;

/** Counts what happens to requests. Thread-safe. No label holds anything that a client chose. */
public final class RequestMetrics {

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

    RequestMetrics(ModelSeries series) {
        requests = series.counter("requests_total", "Requests, by how they were placed.", "model", "mode", "reason");
        promptTokens = series.counter("prompt_tokens_total", "Prompt tokens placed; estimated in text mode.", "model");
        cachedTokens = series.counter("cached_tokens_total", "Prompt tokens expected to hit the cache.", "model");
        remotePrefills = series.counter("remote_prefills_total", "Requests that were given a prefill worker.", "model");
        prefillLegs = series.counter(
                "prefill_legs_total", "Prefill legs that Warmpath was to send, by how they ended.", "model", "result");
        peerPulls = series.counter("peer_pulls_total", "Workers that were told to pull a prefix from a peer.", "model");
        transferFieldsRemoved = series.counter(
                "transfer_fields_removed_total", "Bodies that lost a client's own transfer or bootstrap fields.");
        servedElsewhere = series.counter(
                "served_elsewhere_total", "Requests that the gateway sent to another worker than ours.", "model");
        servedByUnknown = series.counter("served_by_unknown_total", "Responses whose worker the gateway did not name.");
        shadowPromptTokens =
                series.counter("shadow_prompt_tokens_total", "Prompt tokens compared in shadow mode.", "model");
        shadowCachedTokens = series.counter(
                "shadow_cached_tokens_total", "Those cached on the gateway's worker, and on ours.", "model", "chooser");
        poolRequests = series.counter("pool_requests_total", "Requests, by their route's pool.", "pool");
        releasedEarly =
                series.counter("request_bytes_released_early_total", "Body bytes freed before their request ended.");
        unsalted = series.counter("unsalted_requests_total", "Bodies that a tenant's salt could not be put into.");
        decisionSeconds =
                series.histogram("decision_seconds", "Time from a request's last byte to its decision.", new double[] {
                    .0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1
                });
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
}
