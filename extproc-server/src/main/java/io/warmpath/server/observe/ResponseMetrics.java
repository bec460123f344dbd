package io.warmpath.server.observe;

import io.prometheus.client.Counter;
import io.prometheus.client.Histogram;

/** What responses were seen to do, by base model and policy class. Thread-safe. */
final class ResponseMetrics {
    private static final String[] LABELS = {"model", "class"};

    private final Counter responses;
    private final Histogram seconds;
    private final Histogram firstTokenSeconds;
    private final Histogram tokenSeconds;
    private final Counter promptTokens;
    private final Counter cachedTokens;

    ResponseMetrics(ModelSeries series) {
        responses = series.counter("responses_total", "Requests, by how they ended.", "model", "class", "outcome");
        seconds = series.histogram(
                "response_seconds",
                "The whole time of answered requests.",
                new double[] {.1, .25, .5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320},
                LABELS);
        firstTokenSeconds = series.histogram(
                "sampled_first_token_seconds",
                "Time to first token, of watched streams.",
                new double[] {.025, .05, .1, .15, .25, .5, .75, 1, 1.5, 2.5, 5, 10, 30, 60},
                LABELS);
        tokenSeconds = series.histogram(
                "sampled_per_token_seconds",
                "Mean time between tokens, of watched streams.",
                new double[] {.005, .01, .015, .02, .03, .04, .05, .075, .1, .2, .5},
                LABELS);
        promptTokens = series.counter(
                "sampled_prompt_tokens_total", "Prompt tokens, by the usage of watched responses.", LABELS);
        cachedTokens = series.counter("sampled_cached_tokens_total", "Those that it says were cached.", LABELS);
    }

    void ended(String model, String policyClass, Ending ending) {
        responses.labels(model, policyClass, ending.outcome().label()).inc();
        if (ending.outcome() == Ending.Outcome.ANSWERED) {
            seconds.labels(model, policyClass).observe(ending.totalNanos() / 1e9);
        }
        if (ending.firstTokenNanos() != Ending.UNSEEN) {
            firstTokenSeconds.labels(model, policyClass).observe(ending.firstTokenNanos() / 1e9);
        }
        if (ending.tokenNanos() != Ending.UNSEEN) {
            tokenSeconds.labels(model, policyClass).observe(ending.tokenNanos() / 1e9);
        }
        if (ending.cachedTokens() != Ending.UNSEEN) {
            promptTokens.labels(model, policyClass).inc(ending.promptTokens());
            cachedTokens.labels(model, policyClass).inc(ending.cachedTokens());
        }
    }
}
