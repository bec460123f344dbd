package io.warmpath.server.observe;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.warmpath.api.RouteRequest;
import io.warmpath.picker.WorkerScore;
import io.warmpath.prompt.ModelField;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.pools.ModelDirectory;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.security.BodyEdit;
import io.warmpath.server.security.Secret;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Answers {@code /explain}: why a recent request went where it did, or where one would go. */
public final class Explanations {
    private static final ObjectMapper JSON = new ObjectMapper();

    private final Supplier<ServerConfig> config;
    private final Pools pools;
    private final Secret secret;
    private final Observer observer;

    /** Bodies here are outside the byte budget. */
    private final Semaphore oneBody = new Semaphore(1);

    public Explanations(Supplier<ServerConfig> config, Pools pools, Secret secret, Observer observer) {
        this.config = config;
        this.pools = pools;
        this.secret = secret;
        this.observer = observer;
    }

    Answer ofPast(String id) {
        return observer.recent
                .find(id)
                .filter(found -> !id.isEmpty())
                .map(Explanations::json)
                .orElseGet(() -> Answer.text(
                        404,
                        "None of this replica's last " + RecentDecisions.KEPT
                                + " requests has that request or trace id."));
    }

    Answer ofRequest(Map<String, String> query, InputStream in) throws IOException {
        if (!oneBody.tryAcquire()) {
            return Answer.text(429, "Another request is being explained.");
        }
        try {
            int limit = config.get().limits().maxBodyBytes();
            ByteBuffer body = ByteBuffer.wrap(in.readNBytes(limit + 1));
            if (body.remaining() > limit) {
                return Answer.text(413, "The body is over limits.max_body_mib.");
            }
            String path = query.getOrDefault("path", RequestFormat.CHAT.path());
            ModelDirectory models = new ModelDirectory(
                    config.get(),
                    pools::named,
                    query.getOrDefault("pool", PoolConfig.DEFAULT),
                    query.containsKey("pool"));
            String asked = models.redirects() ? ModelField.nameIn(body) : null;
            String model = asked == null ? null : models.servedName(asked);
            WorkerPool pool = pools.named(models.poolFor(model, path, null));
            if (pool == null) {
                return Answer.text(
                        404,
                        "The pools are: "
                                + pools.all().stream().map(WorkerPool::name).collect(joining(", ")));
            }
            BodyEdit edit = BodyEdit.of(path, query.get("tenant"), model, config.get(), secret);
            ByteBuffer routed = edit.isEmpty() ? body : Objects.requireNonNullElse(edit.applyTo(body), body);
            long start = System.nanoTime();
            RoutingDecision decision = pool.router().explain(RouteRequest.of(path, routed));
            return json(
                    DecisionRecord.of(new Decided(decision, pool.name(), RequestIds.NONE, System.nanoTime() - start)));
        } finally {
            oneBody.release();
        }
    }

    private static Answer json(DecisionRecord decision) {
        ObjectNode answer = JSON.valueToTree(decision.fields());
        ArrayNode workers = answer.put("time", decision.time().toString()).putArray("workers");
        for (WorkerScore score : decision.scores()) {
            workers.addObject()
                    .put("worker", score.worker().toString())
                    .put("role", score.role().name().toLowerCase(Locale.ROOT))
                    .put("chosen", score.chosen())
                    .put("mode", score.mode().label())
                    .put("cached_tokens", score.cachedTokens())
                    .put("requests", score.requests())
                    .put("queue_ms", score.queueSeconds() * 1000)
                    .put("cost_ms", Double.isNaN(score.cost()) ? null : Double.valueOf(score.cost() * 1000));
        }
        return new Answer(200, "application/json", answer.toString());
    }
}
