package io.warmpath.server.status;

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
import io.warmpath.server.observe.Decided;
import io.warmpath.server.observe.DecisionRecord;
import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.RecentRequests;
import io.warmpath.server.observe.RequestIds;
import io.warmpath.server.observe.RequestRecord;
import io.warmpath.server.pools.ModelDirectory;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.security.BodyEdit;
import io.warmpath.server.security.Secret;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Answers {@code /explain}: how the server is doing, what became of a recent request, or where one would go. */
public final class Explanations {
    private static final ObjectMapper JSON = new ObjectMapper();

    private static final int MAX_REQUESTS_WITH_ONE_ID = 50;

    private final ServerState server;
    private final Supplier<ServerConfig> config;
    private final Pools pools;
    private final Secret secret;

    /** Bodies here are outside the byte budget. */
    private final Semaphore oneBody = new Semaphore(1);

    public Explanations(ServerState server, Secret secret) {
        this.server = server;
        this.config = server.config();
        this.pools = server.pools();
        this.secret = secret;
    }

    Answer ofStatus() {
        Status status = Status.of(server);
        ObjectNode answer = JSON.createObjectNode().put("verdict", status.verdict());
        ArrayNode problems = answer.putArray("problems");
        status.problems()
                .forEach(problem ->
                        problems.addObject().put("what", problem.what()).put("fix", problem.fix()));
        ArrayNode figures = answer.putArray("figures");
        Gain.of(status)
                .forEach(figure -> figures.addObject()
                        .put("name", figure.name())
                        .put("value", figure.value())
                        .put("note", figure.note()));
        return ok(answer);
    }

    /** The newest request with the id, which lists the others under {@code earlier}. */
    Answer ofPast(String id) {
        List<ObjectNode> found = server.observer().recent().withId(id).stream()
                .limit(MAX_REQUESTS_WITH_ONE_ID)
                .map(Explanations::json)
                .toList();
        if (found.isEmpty()) {
            return Answer.text(
                    404,
                    "None of this replica's last " + RecentRequests.KEPT + " requests has that request or trace id.");
        }
        found.get(0).putArray("earlier").addAll(found.subList(1, found.size()));
        return ok(found.get(0));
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
            DecisionRecord record = DecisionRecord.of(
                    new Decided(decision, pool.name(), RequestIds.NONE, System.nanoTime() - start), false);
            return ok(json(record, RequestStory.of(record)));
        } finally {
            oneBody.release();
        }
    }

    private static ObjectNode json(RequestRecord request) {
        ObjectNode answer =
                json(request.decision(), RequestStory.of(request)).put("outcome", RequestStory.outcome(request));
        Ending ending = request.ending();
        return ending == null
                ? answer
                : answer.put("status", ending.status())
                        .put("answered_by", ending.answeredBy())
                        .put("duration_ms", ending.totalNanos() / 1_000_000);
    }

    private static ObjectNode json(DecisionRecord decision, List<String> story) {
        ObjectNode answer = JSON.valueToTree(decision.fields());
        story.forEach(answer.putArray("story")::add);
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
        return answer;
    }

    private static Answer ok(ObjectNode answer) {
        return new Answer(200, "application/json", answer.toString());
    }
}
