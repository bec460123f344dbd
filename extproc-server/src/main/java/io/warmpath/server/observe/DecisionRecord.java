package io.warmpath.server.observe;

import com.google.common.base.Ascii;
import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.fleet.Role;
import io.warmpath.picker.WorkerScore;
import io.warmpath.router.RoutingDecision;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What is kept of a decision for people to look at. It holds nothing of the prompt but its length.
 *
 * @param unknownModel the client's own text, for the status page and never for a log
 * @param steered false in shadow mode
 */
public record DecisionRecord(
        Instant time,
        RequestIds ids,
        String pool,
        String model,
        String unknownModel,
        String policyClass,
        boolean steered,
        Mode mode,
        Reason reason,
        @Nullable Rejection rejection,
        int promptTokens,
        int cachedTokens,
        long routingMicros,
        long queueMillis,
        List<WorkerScore> scores) {
    private static final int MAX_MODEL_CHARACTERS = 128;

    public static DecisionRecord of(Decided decided, boolean steered) {
        RoutingDecision decision = decided.decision();
        return new DecisionRecord(
                Instant.now(),
                decided.ids(),
                decided.pool(),
                decision.model(),
                Ascii.truncate(decision.unknownModel(), MAX_MODEL_CHARACTERS, "..."),
                decision.policyClass(),
                steered,
                decision.mode(),
                decision.reason(),
                decision.rejection(),
                decision.promptTokens(),
                decision.cachedTokens(),
                decided.routingNanos() / 1000,
                decision.waited().toMillis(),
                decision.scores());
    }

    /** Empty if none was chosen. */
    public String worker(Role role) {
        return scores.stream()
                .filter(score -> score.chosen() && score.role() == role)
                .map(score -> score.worker().toString())
                .findFirst()
                .orElse("");
    }

    /** Under the names that logs, spans and explanations share. Empty texts are left out. */
    public Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("request_id", ids.requestId());
        fields.put("trace_id", ids.traceId());
        fields.put("pool", pool);
        fields.put("model", model);
        fields.put("worker", worker(Role.DECODE));
        fields.put("prefill_worker", worker(Role.PREFILL));
        fields.put("mode", mode.label());
        fields.put("reason", reason.label());
        fields.put("prompt_tokens", promptTokens);
        fields.put("cached_tokens", cachedTokens);
        fields.put("routing_us", routingMicros);
        fields.put("queue_ms", queueMillis);
        fields.values().removeIf(""::equals);
        return fields;
    }
}
