package io.warmpath.server.engine;

import io.warmpath.engine.Disaggregation;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.ServerInfo;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Role;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ModelConfig;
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
        List<Finding> findings = new ArrayList<>();
        ModelList listed = models(findings);
        EngineAdapter named = listed == null ? Engines.DEFAULT : listed.engine();
        try {
            int status = client.get(address, named.healthPath()).join().status();
            status = status == 404 && !named.healthPath().equals("/health")
                    ? client.get(address, "/health").join().status()
                    : status;
            if (status >= 500) {
                return List.of(Finding.fault("health", "it answered with status " + status, "See the engine's log."));
            }
        } catch (CompletionException e) {
            return List.of(Finding.fault(
                    "health", EngineClient.describe(e), "Start the engine with --host 0.0.0.0 and this --port."));
        }
        findings.add(0, Finding.ok("health", "reachable"));
        EngineMetrics metrics = metrics(named, findings);
        ModelList served = listed == null ? null : listed.identifiedBy(metrics);
        EngineAdapter engine = served == null ? named : served.engine();
        ServerInfo info = ServerInfoReader.ask(client, address, engine)
                .exceptionally(failure -> ServerInfo.NONE)
                .join();
        if (served != null) {
            String adapters = served.adapters().isEmpty()
                    ? ""
                    : ", with " + served.adapters().size() + " adapters";
            findings.add(
                    1,
                    Finding.ok(
                            "models",
                            LogText.of(String.join(", ", served.names()) + adapters + ", on "
                                    + (engine.name() + " " + info.version()).strip())));
        }
        engine.oldVersions().stream()
                .filter(old -> old.include(info.version()))
                .forEach(
                        old -> findings.add(Finding.warn("version", "before " + old.fixedIn() + ", " + old.problem())));
        Disaggregation.Mode mode = info.disaggregation().mode();
        if (mode != Disaggregation.Mode.UNKNOWN
                && (mode == Disaggregation.Mode.PREFILL_ONLY) != (server.role() == Role.PREFILL)) {
            findings.add(
                    mode == Disaggregation.Mode.PREFILL_ONLY
                            ? Finding.fault(
                                    "role",
                                    "it only prefills, but would get the gateway's requests",
                                    "Give it 'role: prefill'.")
                            : Finding.fault(
                                    "role",
                                    "it has 'role: prefill', but was not started for that",
                                    "Add --disaggregation-mode prefill."));
        }
        for (RankLayout rank :
                RankLayout.of(server, engine, info, metrics.ranks().keySet())) {
            WorkerConfig.Events events = rank.events();
            if (events == null) {
                findings.add(Finding.off(
                        "events",
                        (rank.pin().isEmpty() ? "not used" : "not used for rank " + rank.label())
                                + ", so the cache is inferred from what is sent"));
            } else {
                findings.add(events(engine, events, rank.label()));
                findings.add(replay(events));
            }
        }
        if (served != null) {
            ModelConfig model = config.modelOf(server.model(), served.names());
            findings.add(new TokenProbe(address, served, client).run(tokens.sourceFor(model, served, info)));
            findings.add(ModelFamily.describe(tokens.architecturesOf(model, served, info), engine));
        }
        return findings;
    }

    private @Nullable ModelList models(List<Finding> findings) {
        try {
            return ModelList.of(client.get(address, "/v1/models").join());
        } catch (IOException | CompletionException e) {
            findings.add(Finding.fault(
                    "models",
                    "/v1/models: " + EngineClient.describe(e),
                    "No request that names a model is steered here."));
            return null;
        }
    }

    private EngineMetrics metrics(EngineAdapter engine, List<Finding> findings) {
        EngineMetrics metrics;
        try {
            metrics = EngineMetrics.parse(client.get(address, "/metrics").join().okBody());
        } catch (IOException | CompletionException e) {
            findings.add(lacking(engine, "/metrics: " + EngineClient.describe(e)));
            return EngineMetrics.NONE;
        }
        if (metrics.ranks().isEmpty()) {
            findings.add(lacking(engine, "/metrics has none of " + engine.name() + "'s figures"));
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

    private static Finding lacking(EngineAdapter engine, String problem) {
        return engine.has(EngineAdapter.Trait.EXPOSES_ITS_CACHE)
                ? Finding.fault("metrics", problem, engine.metricsAdvice())
                : Finding.off("metrics", problem + ". " + engine.metricsAdvice());
    }

    /** The engine adds the rank to the port of its flag. */
    private static Finding events(EngineAdapter engine, WorkerConfig.Events events, int rank) {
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
                "Add " + engine.kvEventsFlag(events.endpoint().getPort() - rank)
                        + ", or give Warmpath the engine's port as --kv-events-port (0 for none).");
    }

    private static Finding replay(WorkerConfig.Events events) {
        InetSocketAddress replay = events.replay();
        String fix = "Add \"replay_endpoint\":\"tcp://*:" + (replay == null ? 5600 : replay.getPort())
                + "\" to --kv-events-config";
        if (replay == null) {
            return Finding.off(
                    "replay",
                    "missed events cannot be recovered. " + fix
                            + ". An older engine also needs Warmpath's --kv-replay-port 5600.");
        }
        return EventProbe.replays(replay, SOCKET_TIMEOUT)
                ? Finding.ok("replay", "answered on " + Addresses.text(replay))
                : Finding.fault("replay", "no answer on " + Addresses.text(replay), fix + ".");
    }
}
