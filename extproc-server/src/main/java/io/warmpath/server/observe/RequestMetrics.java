package io.warmpath.server.observe;

import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.Counter;
import io.prometheus.client.Histogram;
import io.warmpath.api.Decision;

/** Counts what happens to requests. Thread-safe. No label holds anything that a client chose. */
public final class RequestMetrics {
    private final Counter requests;
    private final Counter promptTokens;
    private final Counter cachedTokens;
    private final Counter releasedEarly;
    private final Histogram decisionSeconds;

    public RequestMetrics(CollectorRegistry registry) {
        requests = Counter.build("warmpath_requests_total", "Requests, by how they were placed.")
                .labelNames("model", "mode", "reason")
                .withoutExemplars()
                .register(registry);
        promptTokens = Counter.build("warmpath_prompt_tokens_total", "Prompt tokens placed; estimated in text mode.")
                .labelNames("model")
                .withoutExemplars()
                .register(registry);
        cachedTokens = Counter.build("warmpath_cached_tokens_total", "Prompt tokens expected to hit the cache.")
                .labelNames("model")
                .withoutExemplars()
                .register(registry);
        releasedEarly = Counter.build(
                        "warmpath_request_bytes_released_early_total", "Body bytes freed before their request ended.")
                .withoutExemplars()
                .register(registry);
        decisionSeconds = Histogram.build(
                        "warmpath_decision_seconds", "Time from a request's last byte to its decision.")
                .buckets(.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1)
                .withoutExemplars()
                .register(registry);
    }

    public void decided(Decision decision, long nanos) {
        requests.labels(
                        decision.model(),
                        decision.mode().label(),
                        decision.reason().label())
                .inc();
        decisionSeconds.observe(nanos / 1e9);
        if (decision.promptTokens() > 0) {
            promptTokens.labels(decision.model()).inc(decision.promptTokens());
            cachedTokens.labels(decision.model()).inc(decision.cachedTokens());
        }
    }

    public void releasedEarly(int bytes) {
        if (bytes > 0) {
            releasedEarly.inc(bytes);
        }
    }
}
