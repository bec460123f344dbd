package io.warmpath.simulation.bench;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.simulation.replay.Latencies;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a run measured in its window. Only the driver's thread writes it. */
public final class BenchResult {
    private static final double LATENESS_LIMIT_MILLIS = 100;
    private static final double ADMISSION_LIMIT_MILLIS = 200;
    private static final long BACKLOG_LIMIT = 20_000;
    private static final double HELD_BACK_LIMIT = 0.05;
    private static final double OVERRUN_LIMIT = 1.1;

    private final BenchSettings settings;

    /** From a request's scheduled arrival to its reservation, less any wait in a policy class's queue. */
    final Latencies admission = new Latencies();

    final Latencies queueWait = new Latencies();
    final Latencies requestLateness = new Latencies();
    final Latencies engineLateness = new Latencies();
    long offered;
    long booked;
    long rejected;
    long unfitting;
    long promptTokens;
    long cachedTokens;
    long peakBacklog;
    long peakWaiting;
    long heldBackNanos;
    long lastAnswerNanos;
    long cpuNanos;

    BenchResult(BenchSettings settings) {
        this.settings = settings;
    }

    /** Why the router did not keep up. Lateness is not judged in saturation mode, where the router sets the rate. */
    private List<String> shortfalls(long unanswered) {
        Map<String, Boolean> failed = new LinkedHashMap<>();
        failed.put("requests were neither booked nor rejected", unanswered > 0);
        failed.put("the index backlog passed " + BACKLOG_LIMIT, peakBacklog > BACKLOG_LIMIT);
        if (!settings.saturates()) {
            failed.put("requests were sent late", requestLateness.quantile(0.99) > LATENESS_LIMIT_MILLIS);
            failed.put("engines acted late", engineLateness.quantile(0.99) > LATENESS_LIMIT_MILLIS);
            failed.put("admission was slow", admission.quantile(0.99) > ADMISSION_LIMIT_MILLIS);
            failed.put(
                    "the last answer came late",
                    lastAnswerNanos > OVERRUN_LIMIT * (double) settings.window().toNanos());
        }
        failed.values().removeIf(fails -> !fails);
        return List.copyOf(failed.keySet());
    }

    public ObjectNode json() {
        double seconds = (double) settings.window().toNanos() / 1e9;
        double heldBack = (double) heldBackNanos / 1e9 / seconds;
        List<String> shortfalls = shortfalls(offered - booked - rejected);
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("mode", settings.saturates() ? "saturation" : "fixed")
                .put("workers", settings.workers())
                .put("lanes", settings.lanes())
                .put("booked_per_second", rounded((double) booked / seconds))
                .put("cpu_us_per_selection", rounded((double) cpuNanos / 1e3 / (double) booked))
                .put("selections_per_core_second", rounded((double) booked * 1e9 / (double) cpuNanos))
                .put("admission_p50_ms", rounded(admission.quantile(0.5)))
                .put("admission_p99_ms", rounded(admission.quantile(0.99)))
                .put("mean_prompt_tokens", rounded((double) promptTokens / (double) booked))
                .put("cached_percent", rounded(100.0 * (double) cachedTokens / (double) promptTokens))
                .put("prompts_that_did_not_fit", unfitting)
                .put("peak_index_backlog", peakBacklog)
                .put("peak_waiters", peakWaiting)
                .put("queue_wait_p99_ms", rounded(queueWait.quantile(0.99)))
                .put("rejected", rejected);
        if (settings.saturates()) {
            json.put("harness_held_back_percent", rounded(100 * heldBack));
        } else {
            json.put("request_lateness_p99_ms", rounded(requestLateness.quantile(0.99)))
                    .put("engine_lateness_p99_ms", rounded(engineLateness.quantile(0.99)));
        }
        json.put("valid", booked > 0 && (!settings.saturates() || heldBack <= HELD_BACK_LIMIT))
                .put("kept_up", shortfalls.isEmpty());
        shortfalls.forEach(json.putArray("shortfalls")::add);
        return json;
    }

    private static @Nullable Double rounded(double value) {
        return Double.isFinite(value) ? Double.valueOf(Math.round(value * 100) / 100.0) : null;
    }
}
