package io.warmpath.server.recording;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Iterables;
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
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Base64;
import java.util.Locale;

/** Words the lines of a recording, as docs/reference/recording.md describes them. Not thread-safe. */
final class Lines {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Pseudonyms pseudonyms;
    private final String fingerprint;
    private final ByteArrayOutputStream buffer = new ByteArrayOutputStream();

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
            row.put("per_token_ms", millis(Math.round(stats.perToken.recent() * 1e9)));
        }
    }

    /** Streamed, since a tree for every request would cost several times as much. */
    byte[] request(RecordedRequest request, Ending ending) throws IOException {
        RoutingDecision decision = request.decided().decision();
        buffer.reset();
        try (JsonGenerator row = JSON.getFactory().createGenerator(buffer)) {
            row.writeStartObject();
            writeMillis(row, "time_ms", request.arrivalMicros() * 1000);
            row.writeStringField("pool", request.decided().pool());
            row.writeStringField("model", decision.baseModel());
            row.writeStringField("outcome", ending.outcome().label());
            if (!decision.policyClass().isEmpty()) {
                row.writeStringField("policy_class", decision.policyClass());
            }
            QueueHints hints = request.hints();
            if (hints.tenant() != null) {
                row.writeStringField("tenant", pseudonyms.ofTenant(hints.tenant()));
            }
            if (hints.priority() != null && hints.priority() != 0) {
                row.writeNumberField("priority", hints.priority());
            }
            writeMillis(row, "queue_ms", decision.waited().toNanos());
            writeMillis(row, "total_ms", ending.totalNanos());
            if (decision.placement() instanceof SplitPlacement placement) {
                writePlacement(row, request, placement);
                writeMillis(row, "headers_ms", ending.headersNanos());
                writeMillis(row, "first_token_ms", ending.firstTokenNanos());
                writeCount(row, "engine_cached_tokens", ending.cachedTokens());
                writeCount(row, "output_tokens", ending.outputTokens());
                byte[] blocks = Base64.getEncoder().encode(pseudonyms.ofBlocks(request.keys()));
                row.writeFieldName("blocks");
                row.writeRawUTF8String(blocks, 0, blocks.length);
            }
            row.writeEndObject();
        }
        buffer.write('\n');
        return buffer.toByteArray();
    }

    private void writePlacement(JsonGenerator row, RecordedRequest request, SplitPlacement placement)
            throws IOException {
        RoutingDecision decision = request.decided().decision();
        if (decision.conversation() != 0) {
            row.writeStringField("conversation", pseudonyms.ofConversation(decision.conversation()));
        }
        int longestHit = 0;
        for (WorkerScore score : decision.scores()) {
            longestHit = Math.max(longestHit, score.cachedTokens());
        }
        row.writeStringField("worker", placement.decodeWorker().id().toString());
        writeCount(row, "prompt_tokens", request.promptTokens());
        writeCount(row, "cached_tokens", placement.cachedElsewhere().orElse(decision.cachedTokens()));
        writeCount(row, "longest_hit", longestHit);
        writeCount(row, "requests_there", decision.scores().get(0).requests());
        writeCount(row, "block_size", request.blockSize());
        writeMillis(row, "expected_prefill_ms", Math.round(request.expectedPrefillSeconds() * 1e9));
    }

    private static void writeMillis(JsonGenerator row, String field, long nanos) throws IOException {
        if (nanos != Ending.UNSEEN) {
            row.writeNumberField(field, millis(nanos));
        }
    }

    private static BigDecimal millis(long nanos) {
        return BigDecimal.valueOf(nanos / 10_000, 2);
    }

    private static void writeCount(JsonGenerator row, String field, int count) throws IOException {
        if (count != Ending.UNSEEN) {
            row.writeNumberField(field, count);
        }
    }

    private static byte[] line(ObjectNode row) {
        return (row + "\n").getBytes(UTF_8);
    }
}
