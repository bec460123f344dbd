package io.warmpath.server.observe;

import io.prometheus.client.Collector;
import io.prometheus.client.Collector.MetricFamilySamples;
import io.warmpath.api.Mode;
import io.warmpath.fleet.EngineHits;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.router.ModelDemand;
import io.warmpath.router.RoleLoad;
import io.warmpath.selfcheck.CheckWindow;
import io.warmpath.selfcheck.WorkerChecks;
import io.warmpath.server.engine.FleetMonitor;
import io.warmpath.server.engine.events.EventStats;
import io.warmpath.server.engine.events.EventStream;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.replicas.ReplicaLink;
import io.warmpath.sessions.SessionStats;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Reads the state of the pools, their workers and our own memory at each scrape. */
public final class StateMetrics extends Collector {
    private static final List<Mode> MODES = List.of(Mode.EVENTS, Mode.TOKENS, Mode.TEXT);

    private final Pools pools;
    private final Observer observer;
    private final @Nullable ReplicaLink replicas;
    private final LongSupplier bytesHeld;
    private final LongSupplier openStreams;
    private final SegmentCache segments;
    private final RecentConversations conversations;

    public StateMetrics(
            Pools pools,
            Observer observer,
            @Nullable ReplicaLink replicas,
            LongSupplier bytesHeld,
            LongSupplier openStreams,
            SegmentCache segments,
            RecentConversations conversations) {
        this.pools = pools;
        this.observer = observer;
        this.replicas = replicas;
        this.bytesHeld = bytesHeld;
        this.openStreams = openStreams;
        this.segments = segments;
        this.conversations = conversations;
    }

    @Override
    public List<MetricFamilySamples> collect() {
        MetricsPage page = new MetricsPage();
        page.gauge("request_bytes_held", "The memory charged to requests now.", bytesHeld.getAsLong());
        page.gauge("open_streams", "Open ext_proc streams.", openStreams.getAsLong());
        page.gauge(
                "segment_cache_bytes",
                "The size of the cache of tokenized text.",
                segments.bytesHeld() + conversations.bytesHeld());
        String lookups = "Pieces of text looked up in the segment cache.";
        page.counter("segment_cache_lookups_total", lookups, segments.hits(), "result", "hit");
        page.counter("segment_cache_lookups_total", lookups, segments.misses(), "result", "miss");
        pools.all().forEach(pool -> pool.monitor().watched().forEach(watched -> add(page, pool, watched)));
        addPools(page);
        return page.families();
    }

    private void addPools(MetricsPage page) {
        String help = "Requests running or waiting through this replica, and 1 if any lately found no worker.";
        for (WorkerPool pool : pools.all()) {
            pool.router()
                    .sessionStats()
                    .forEach(stats -> addSessions(page.with("pool", pool.name(), "model", stats.model()), stats));
            for (RoleLoad load : RoleLoad.of(pool.router().fleet(), System.nanoTime())) {
                MetricsPage role = page.with(
                        "pool",
                        pool.name(),
                        "model",
                        load.model(),
                        "role",
                        load.role().name().toLowerCase(Locale.ROOT));
                role.gauge("role_requests", "Requests on one role's workers, through this replica.", load.requests());
                role.gauge(
                        "role_prefill_queue_seconds",
                        "The prefill that one role's workers have yet to do.",
                        load.queuedSeconds());
            }
            for (ModelDemand demand : pool.router().demand()) {
                MetricsPage model = page.with("pool", pool.name(), "model", demand.model());
                model.gauge("model_demand", help, demand.running(), "state", "running");
                model.gauge("model_demand", help, demand.waiting(), "state", "waiting");
                model.flag("model_demand", help, demand.refusedLately(), "state", "refused");
            }
        }
        if (replicas != null) {
            int peers = pools.all().stream()
                    .mapToInt(pool -> pool.router().peers().replicas())
                    .max()
                    .orElse(0);
            page.flag("replica_connected", "1 while Valkey answers.", replicas.isConnected());
            page.gauge("replica_peers", "Other replicas heard from in the last 5 s.", peers);
            page.counter(
                    "replica_notes_dropped_total", "Events that other replicas never got.", replicas.droppedEvents());
        }
    }

    private static void addSessions(MetricsPage page, SessionStats stats) {
        String live = "Conversations with a turn running, or between turns and keeping their place.";
        page.gauge("sessions_live", live, stats.running(), "state", "running");
        page.gauge("sessions_live", live, stats.idle(), "state", "idle");
        page.gauge("sessions_footprint_tokens", "The KV space that they need.", stats.footprintTokens());
        page.gauge("sessions_keep_seconds", "How long an idle conversation keeps its place.", stats.keepSeconds());
        page.counter(
                "sessions_recomputed_tokens_total",
                "Tokens of earlier turns that were expected to have been evicted.",
                stats.recomputedTokens());
        page.flag(
                "sessions_thrashing",
                "1 while computing them again takes over a quarter of the workers' time.",
                stats.thrashing());
    }

    private void add(MetricsPage all, WorkerPool pool, FleetMonitor.Watched watched) {
        Worker worker = watched.worker();
        MetricsPage page = all.with("worker", worker.id().toString());
        String role = worker.role().name().toLowerCase(Locale.ROOT);
        page.gauge("worker_info", "Always 1.", 1, "pool", pool.name(), "role", role, "pod", watched.pod());
        page.flag("worker_draining", "1 while its pod is terminating or not ready.", worker.isDraining());
        addWorker(page, worker);
        addMeasured(page, worker, observer.statsOf(worker));
        WorkerChecks checks = pool.router().selfCheck().of(worker);
        addCheck(page.with("check", "token_ids"), checks.tokenIds);
        addCheck(page.with("check", "prompt_tokens"), checks.promptCount);
        addCheck(page.with("check", "cached_tokens"), checks.cachedCount);
        if (watched.events() != null) {
            addEvents(page, watched.events());
        }
    }

    private static void addWorker(MetricsPage page, Worker worker) {
        long now = System.nanoTime();
        page.gauge(
                "worker_active_requests",
                "Requests placed here and not yet ended.",
                worker.load().ownRequests());
        page.flag("worker_healthy", "1 while its health check passes.", worker.health(now) == Health.HEALTHY);
        page.flag(
                "worker_set_aside",
                "1 while it is ejected for failing requests.",
                worker.outlierDetector().isEjected(now));
        page.gauge(
                "worker_blocks",
                "Blocks on its GPU, by its events.",
                worker.blocks().blocks());
        page.flag(
                "worker_events_connected",
                "1 while its KV events can reach us.",
                worker.profile().eventsConnected());
        for (OutlierDetector.Failure how : OutlierDetector.Failure.values()) {
            page.counter(
                    "worker_failures_total",
                    "Requests that it failed.",
                    worker.outlierDetector().failures(how),
                    "cause",
                    how.label());
        }
        Mode current = worker.mode();
        for (Mode mode : MODES) {
            page.flag("worker_mode", "1 for the evidence that it is routed by.", mode == current, "mode", mode.label());
        }
    }

    private static void addMeasured(MetricsPage page, Worker worker, WorkerStats stats) {
        for (Ending.Outcome outcome : Ending.Outcome.values()) {
            if (stats.count(outcome) > 0) {
                page.counter(
                        "worker_responses_total",
                        "Its requests, by how they ended.",
                        stats.count(outcome),
                        "outcome",
                        outcome.label());
            }
        }
        page.mean("worker_sampled_first_token_seconds", "Time to first token, of watched streams.", stats.firstToken);
        page.mean("worker_sampled_per_token_seconds", "Mean time between tokens, of watched streams.", stats.perToken);
        EngineHits.Totals hits = worker.engineHits().totals();
        if (hits.promptTokens() > 0) {
            page.counter(
                    "worker_prompt_tokens_total", "Prompt tokens, by the engine's own count.", hits.promptTokens());
            page.counter("worker_cached_tokens_total", "Those that it found cached.", hits.cachedTokens());
        }
        if (worker.load().hasMeasuredSpeed()) {
            page.gauge(
                    "worker_prefill_tokens_per_second",
                    "Its learned speed, at the start of a prompt.",
                    1 / worker.load().snapshot(System.nanoTime()).speed().secondsPerToken());
        }
    }

    private static void addCheck(MetricsPage page, CheckWindow window) {
        String help = "Predictions compared with the engine's own account.";
        page.counter("self_check_total", help, window.agreed(), "result", "agreed");
        page.counter("self_check_total", help, window.differed(), "result", "differed");
        double share = window.recentShare();
        if (!Double.isNaN(share)) {
            page.gauge("self_check_agreement", "The share of recent comparisons that agreed.", share);
        }
    }

    private static void addEvents(MetricsPage page, EventStream stream) {
        EventStats stats = stream.stats();
        page.counter("kv_events_total", "KV events applied.", stats.events);
        page.gauge("kv_event_backlog_bytes", "Events received and not yet applied.", stream.backlogBytes());
        new TreeMap<>(Map.of(
                        "undecodable",
                        stats.undecodable,
                        "oversized",
                        stats.oversized,
                        "gap",
                        stats.gaps,
                        "restart",
                        stats.restarts,
                        "orphan",
                        stats.orphanStores,
                        "no_room",
                        stats.unindexedStores,
                        "dropped",
                        stats.droppedBatches))
                .forEach((kind, count) ->
                        page.counter("kv_event_faults_total", "Trouble in a worker's events.", count, "kind", kind));
    }
}
