package io.warmpath.server.observe;

import io.warmpath.fleet.Role;
import io.warmpath.picker.WorkerScore;
import io.warmpath.router.RoutingDecision;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What is kept of a decision for people to look at. It holds nothing of the prompt but its length. */
record DecisionRecord(
        Instant time,
        RequestIds ids,
        String pool,
        String model,
        String mode,
        String reason,
        int promptTokens,
        int cachedTokens,
        long routingMicros,
        long queueMillis,
        List<WorkerScore> scores) {
    static DecisionRecord of(Decided decided) {
        RoutingDecision decision = decided.decision();
        return new DecisionRecord(
                Instant.now(),
                decided.ids(),
                decided.pool(),
                decision.model(),
                decision.mode().label(),
                decision.reason().label(),
                decision.promptTokens(),
                decision.cachedTokens(),
                decided.routingNanos() / 1000,
                decision.waited().toMillis(),
                decision.scores());
    }

    /** Empty if none was chosen. */
    String worker(Role role) {
        return scores.stream()
                .filter(score -> score.chosen() && score.role() == role)
                .map(score -> score.worker().toString())
                .findFirst()
                .orElse("");
    }

    /** Under the names that logs, spans and explanations share. Empty texts are left out. */
    Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("request_id", ids.requestId());
        fields.put("trace_id", ids.traceId());
        fields.put("pool", pool);
        fields.put("model", model);
        fields.put("worker", worker(Role.DECODE));
        fields.put("prefill_worker", worker(Role.PREFILL));
        fields.put("mode", mode);
        fields.put("reason", reason);
        fields.put("prompt_tokens", promptTokens);
        fields.put("cached_tokens", cachedTokens);
        fields.put("routing_us", routingMicros);
        fields.put("queue_ms", queueMillis);
        fields.values().removeIf(""::equals);
        return fields;
    }
}
