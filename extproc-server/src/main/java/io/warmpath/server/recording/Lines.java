package io.warmpath.server.recording;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
import com.google.common.primitives.Bytes;
import io.warmpath.api.QueueHints;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.RecordedBlocks;
import io.warmpath.picker.WorkerScore;
import io.warmpath.policy.PrefillSpeed;
import io.warmpath.reservation.SplitPlacement;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.config.RecordConfig;
import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.observe.WorkerStats;
import io.warmpath.server.security.Secret;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.RoutingSettings;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Locale;

/** Words the lines of a recording, as docs/recording.md describes them. Not thread-safe. */
final class Lines {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Pseudonyms pseudonyms;
    private final String fingerprint;

    Lines(Secret secret) {
        this.pseudonyms = new Pseudonyms(secret.recordingKey());
        this.fingerprint = secret.fingerprint();
    }

    byte[] header(RecordConfig settings) {
        return line(JSON.createObjectNode()
                .put(RecordedBlocks.FORMAT_KEY, RecordedBlocks.FORMAT_VERSION)
                .put("key", fingerprint)
                .put("conversation_share", settings.conversationShare()));
    }

    byte[] fleet(String pool, ModelWorkers served, RoutingSettings settings, Observer observer) {
        long now = System.nanoTime();
        AdmissionSettings admission = settings.admission();
        Duration goal = admission.firstTokenGoal();
        ObjectNode row = JSON.createObjectNode()
                .put("time_ms", System.currentTimeMillis())
                .put("pool", pool)
                .put("model", served.baseModel())
                .put(
                        "policy",
                        settings.policyByModel()
                                .getOrDefault(served.nameIn(settings.policyByModel()), settings.policy())
                                .name()
                                .label())
                .put("shadow", settings.steering().shadow())
                .put("admit_sessions", admission.admitsSessions())
                .put("policy_classes", admission.profileOf(served.nameIn(admission.profileByModel())) != null);
        if (goal != null) {
            row.put("first_token_goal_ms", goal.toMillis());
        }
        ArrayNode workers = row.putArray("workers");
        for (Worker worker : Iterables.concat(served.workers(), served.prefillers())) {
            if (!worker.health(now).isDown()) {
                describe(worker, observer.statsOf(worker), workers.addObject(), now);
            }
        }
        return line(row);
    }

    private static void describe(Worker worker, WorkerStats stats, ObjectNode row, long nowNanos) {
        row.put("name", worker.id().toString())
                .put("role", worker.role().name().toLowerCase(Locale.ROOT))
                .put("block_size", worker.blockSize());
        if (worker.profile().capacityTokens() > 0) {
            row.put("cache_tokens", worker.capacityTokens());
        }
        if (worker.load().hasMeasuredSpeed()) {
            PrefillSpeed speed = worker.load().snapshot(nowNanos).speed();
            row.put("prefill_tokens_per_second", Math.round(1 / speed.secondsPerToken()));
            if (speed.secondsPerTokenDepth() > 0) {
                row.put("doubling_depth", Math.round(speed.secondsPerToken() / speed.secondsPerTokenDepth()));
            }
        }
        if (!Double.isNaN(stats.perToken.recent())) {
            putMillis(row, "per_token_ms", Math.round(stats.perToken.recent() * 1e9));
        }
    }

    byte[] request(RecordedRequest request, Ending ending) {
        RoutingDecision decision = request.decided().decision();
        ObjectNode row = JSON.createObjectNode()
                .put("time_ms", BigDecimal.valueOf(request.arrivalMicros(), 3))
                .put("pool", request.decided().pool())
                .put("model", decision.baseModel())
                .put("outcome", ending.outcome().label());
        if (!decision.policyClass().isEmpty()) {
            row.put("policy_class", decision.policyClass());
        }
        QueueHints hints = request.hints();
        if (hints.tenant() != null) {
            row.put("tenant", pseudonyms.ofTenant(hints.tenant()));
        }
        if (hints.priority() != null && hints.priority() != 0) {
            row.put("priority", hints.priority());
        }
        putMillis(row, "queue_ms", decision.waited().toNanos());
        putMillis(row, "total_ms", ending.totalNanos());
        if (decision.placement() instanceof SplitPlacement placement) {
            putPlacement(row, request, placement);
            putMillis(row, "headers_ms", ending.headersNanos());
            putMillis(row, "first_token_ms", ending.firstTokenNanos());
            putCount(row, "engine_cached_tokens", ending.cachedTokens());
            putCount(row, "output_tokens", ending.outputTokens());
            row.put("blocks", pseudonyms.ofBlocks(request.keys()));
        }
        return line(row);
    }

    private void putPlacement(ObjectNode row, RecordedRequest request, SplitPlacement placement) {
        RoutingDecision decision = request.decided().decision();
        if (decision.conversation() != 0) {
            row.put("conversation", pseudonyms.ofConversation(decision.conversation()));
        }
        row.put("worker", placement.decodeWorker().id().toString())
                .put("prompt_tokens", request.promptTokens())
                .put("cached_tokens", placement.cachedElsewhere().orElse(decision.cachedTokens()))
                .put(
                        "longest_hit",
                        decision.scores().stream()
                                .mapToInt(WorkerScore::cachedTokens)
                                .max()
                                .orElse(0))
                .put(
                        "requests_there",
                        decision.scores().stream()
                                .mapToInt(WorkerScore::requests)
                                .findFirst()
                                .orElse(0))
                .put("block_size", request.blockSize());
        putMillis(row, "expected_prefill_ms", Math.round(request.expectedPrefillSeconds() * 1e9));
    }

    private static void putMillis(ObjectNode row, String field, long nanos) {
        if (nanos != Ending.UNSEEN) {
            row.put(field, BigDecimal.valueOf(nanos / 10_000, 2));
        }
    }

    private static void putCount(ObjectNode row, String field, int count) {
        if (count != Ending.UNSEEN) {
            row.put(field, count);
        }
    }

    private static byte[] line(ObjectNode row) {
        try {
            return Bytes.concat(JSON.writeValueAsBytes(row), new byte[] {'\n'});
        } catch (JsonProcessingException e) {
            throw new IllegalStateException(e);
        }
    }
}
