package io.warmpath.server.observe;

import io.prometheus.client.Collector;
import io.warmpath.api.Mode;
import io.warmpath.fleet.Agreement;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.server.engine.FleetMonitor;
import io.warmpath.server.engine.events.EventStats;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Reads the state of the workers and of our own memory at each scrape. */
public final class StateMetrics extends Collector {
    private static final List<Mode> MODES = List.of(Mode.EVENTS, Mode.TOKENS, Mode.TEXT);

    private final Supplier<List<FleetMonitor.Watched>> fleet;
    private final LongSupplier bytesHeld;
    private final LongSupplier openStreams;
    private final SegmentCache segments;

    public StateMetrics(
            Supplier<List<FleetMonitor.Watched>> fleet,
            LongSupplier bytesHeld,
            LongSupplier openStreams,
            SegmentCache segments) {
        this.fleet = fleet;
        this.bytesHeld = bytesHeld;
        this.openStreams = openStreams;
        this.segments = segments;
    }

    @Override
    public List<MetricFamilySamples> collect() {
        Page page = new Page();
        page.gauge("request_bytes_held", "The memory charged to requests now.", bytesHeld.getAsLong());
        page.gauge("open_streams", "Open ext_proc streams.", openStreams.getAsLong());
        page.gauge("segment_cache_bytes", "The size of the cache of tokenized text.", segments.bytesHeld());
        String lookups = "Pieces of text looked up in the segment cache.";
        page.counter("segment_cache_lookups_total", lookups, segments.hits(), "result", "hit");
        page.counter("segment_cache_lookups_total", lookups, segments.misses(), "result", "miss");
        for (FleetMonitor.Watched watched : fleet.get()) {
            Worker worker = watched.worker();
            String id = worker.id().toString();
            addWorker(page, worker, id);
            addCheck(page, id, "token_ids", worker.agreements().tokenIds());
            addCheck(page, id, "prompt_tokens", worker.agreements().promptCount());
            addCheck(page, id, "cached_tokens", worker.agreements().cachedCount());
            if (watched.events() != null) {
                addEvents(page, id, watched.events());
            }
        }
        return List.copyOf(page.families.values());
    }

    private static void addWorker(Page page, Worker worker, String id) {
        long now = System.nanoTime();
        page.gauge(
                "worker_active_requests",
                "Requests placed here and not yet ended.",
                worker.load().activeRequests(),
                "worker",
                id);
        page.gauge(
                "worker_healthy",
                "1 while its health check passes.",
                bit(worker.health(now) == Health.HEALTHY),
                "worker",
                id);
        page.gauge(
                "worker_set_aside",
                "1 while it is avoided for failing requests.",
                bit(worker.errors().isSetAside(now)),
                "worker",
                id);
        page.gauge(
                "worker_blocks",
                "Blocks on its GPU, by its events.",
                worker.blocks().blocks(),
                "worker",
                id);
        page.gauge(
                "worker_events_connected",
                "1 while its KV events can reach us.",
                bit(worker.profile().eventsConnected()),
                "worker",
                id);
        Mode current = worker.mode();
        for (Mode mode : MODES) {
            page.gauge(
                    "worker_mode",
                    "1 for the evidence that it is routed by.",
                    bit(mode == current),
                    "worker",
                    id,
                    "mode",
                    mode.label());
        }
    }

    private static void addCheck(Page page, String id, String check, Agreement agreement) {
        String help = "Predictions compared with the engine's own account.";
        page.counter("self_check_total", help, agreement.agreed(), "worker", id, "check", check, "result", "agreed");
        page.counter(
                "self_check_total", help, agreement.differed(), "worker", id, "check", check, "result", "differed");
        double share = agreement.recentShare();
        if (!Double.isNaN(share)) {
            page.gauge(
                    "self_check_agreement",
                    "The share of recent comparisons that agreed.",
                    share,
                    "worker",
                    id,
                    "check",
                    check);
        }
    }

    private static void addEvents(Page page, String id, EventStats stats) {
        page.counter("kv_events_total", "KV events applied.", stats.events(), "worker", id);
        page.gauge(
                "kv_event_backlog_bytes", "Events received and not yet applied.", stats.backlogBytes(), "worker", id);
        new TreeMap<>(Map.of(
                        "undecodable", stats.undecodable(),
                        "oversized", stats.oversized(),
                        "gap", stats.gaps(),
                        "restart", stats.restarts(),
                        "orphan", stats.orphanStores(),
                        "dropped", stats.droppedBatches()))
                .forEach((kind, count) -> page.counter(
                        "kv_event_faults_total", "Trouble in a worker's events.", count, "worker", id, "kind", kind));
    }

    private static int bit(boolean value) {
        return value ? 1 : 0;
    }

    /** Samples, gathered by family. Labels come as alternating names and values. */
    private static final class Page {
        final Map<String, MetricFamilySamples> families = new LinkedHashMap<>();

        void gauge(String name, String help, Number value, String... labels) {
            add(Type.GAUGE, "warmpath_" + name, help, value, labels);
        }

        void counter(String name, String help, Number value, String... labels) {
            add(Type.COUNTER, "warmpath_" + name, help, value, labels);
        }

        private void add(Type type, String name, String help, Number value, String[] labels) {
            List<String> names = new ArrayList<>();
            List<String> values = new ArrayList<>();
            for (int i = 0; i < labels.length; i += 2) {
                names.add(labels[i]);
                values.add(labels[i + 1]);
            }
            families.computeIfAbsent(name, unused -> new MetricFamilySamples(name, type, help, new ArrayList<>()))
                    .samples
                    .add(new MetricFamilySamples.Sample(name, names, values, value.doubleValue()));
        }
    }
}
