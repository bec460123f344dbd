package io.warmpath.server.engine;

import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.server.engine.events.EventProbe;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Tries, once, everything that routing wants of one server. It never makes the engine generate. */
public final class Diagnosis {
    private static final Duration SOCKET_TIMEOUT = Duration.ofSeconds(2);

    private final ServerConfig config;
    private final WorkerConfig server;
    private final String address;
    private final EngineClient client;
    private final TokenSources tokens;

    public Diagnosis(ServerConfig config, WorkerConfig server, EngineClient client, TokenSources tokens) {
        this.config = config;
        this.server = server;
        this.address = Addresses.text(server.address());
        this.client = client;
        this.tokens = tokens;
    }

    /** Blocks until every probe has answered or timed out. */
    public List<Finding> run() {
        try {
            int status = client.get(address, "/health").join().status();
            if (status >= 500) {
                return List.of(
                        Finding.fault("health", "/health answered with status " + status, "See the engine's log."));
            }
        } catch (CompletionException e) {
            return List.of(Finding.fault(
                    "health", EngineClient.describe(e), "Start the engine with --host 0.0.0.0 and this --port."));
        }
        List<Finding> findings = new ArrayList<>(List.of(Finding.ok("health", "reachable")));
        ModelList served = models(findings);
        EngineAdapter engine = served == null ? Engines.DEFAULT : served.engine();
        EngineMetrics metrics = metrics(engine, findings);
        List<Integer> ranks =
                metrics.ranks().size() > 1 ? List.copyOf(metrics.ranks().keySet()) : List.of(0);
        WorkerConfig.Events events = server.events();
        if (events == null) {
            findings.add(Finding.off("events", "not used, so the cache is inferred from what is sent"));
        } else {
            for (int rank : ranks) {
                findings.add(events(engine, events.ofRank(rank)));
                findings.add(replay(events.ofRank(rank)));
            }
        }
        if (served != null) {
            findings.add(new TokenProbe(address, served, client)
                    .run(tokens.sourceFor(config.modelOf(server.model(), served.names()), served)));
        }
        return findings;
    }

    private @Nullable ModelList models(List<Finding> findings) {
        try {
            ModelList served = ModelList.of(client.get(address, "/v1/models").join());
            String adapters = served.adapters().isEmpty()
                    ? ""
                    : ", with " + served.adapters().size() + " adapters";
            findings.add(Finding.ok(
                    "models",
                    String.join(", ", served.names()) + adapters + ", by "
                            + served.engine().name() + "'s rules"));
            return served;
        } catch (IOException | CompletionException e) {
            findings.add(Finding.fault(
                    "models",
                    "/v1/models: " + EngineClient.describe(e),
                    "No request that names a model is steered here."));
            return null;
        }
    }

    private EngineMetrics metrics(EngineAdapter engine, List<Finding> findings) {
        String fix = engine.metricsAdvice();
        EngineMetrics metrics;
        try {
            metrics = EngineMetrics.parse(client.get(address, "/metrics").join().okBody());
        } catch (IOException | CompletionException e) {
            findings.add(Finding.fault("metrics", "/metrics: " + EngineClient.describe(e), fix));
            return EngineMetrics.NONE;
        }
        if (metrics.ranks().isEmpty()) {
            findings.add(Finding.fault("metrics", "/metrics has none of " + engine.name() + "'s figures", fix));
        } else if (!metrics.cachesPrefixes()) {
            findings.add(Finding.fault("metrics", "prefix caching is off", "Add --enable-prefix-caching."));
        } else {
            EngineMetrics.Rank first = metrics.ranks().values().iterator().next();
            String ranks = metrics.ranks().size() > 1 ? metrics.ranks().size() + " ranks, each with " : "";
            String cache = "a cache of " + first.capacityTokens() + " tokens in blocks of " + first.blockSize();
            findings.add(
                    Finding.ok("metrics", ranks + (first.capacityTokens() == 0 ? "load but no cache size" : cache)));
        }
        return metrics;
    }

    private static Finding events(EngineAdapter engine, WorkerConfig.Events events) {
        String endpoint = Addresses.text(events.endpoint());
        if (events.engineDials()) {
            return Finding.off(
                    "events", "the engine dials " + endpoint + "; see warmpath_worker_events_connected while serving");
        }
        if (EventProbe.publishes(events.endpoint(), SOCKET_TIMEOUT)) {
            return Finding.ok("events", "published on " + endpoint);
        }
        return Finding.fault(
                "events",
                "no publisher on " + endpoint,
                "Add " + engine.kvEventsFlag(events.endpoint().getPort())
                        + ", or give Warmpath the engine's port as --kv-events-port (0 for none).");
    }

    private static Finding replay(WorkerConfig.Events events) {
        InetSocketAddress replay = events.replay();
        String fix = "Add \"replay_endpoint\":\"tcp://*:" + (replay == null ? 5600 : replay.getPort())
                + "\" to --kv-events-config";
        if (replay == null) {
            return Finding.off(
                    "replay",
                    "missed events cannot be recovered. " + fix + ", and give Warmpath --kv-replay-port 5600.");
        }
        return EventProbe.replays(replay, SOCKET_TIMEOUT)
                ? Finding.ok("replay", "answered on " + Addresses.text(replay))
                : Finding.fault("replay", "no answer on " + Addresses.text(replay), fix + ".");
    }
}
