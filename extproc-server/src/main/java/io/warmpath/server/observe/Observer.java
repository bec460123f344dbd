package io.warmpath.server.observe;

import com.google.common.collect.MapMaker;
import io.prometheus.client.CollectorRegistry;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.picker.PickResult;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.reservation.ReservationListener;
import io.warmpath.reservation.SplitPlacement;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.config.ServerConfig;
import java.net.URI;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/** Passes each decision and each response's end to all who measure them. Thread-safe. */
public final class Observer implements AutoCloseable {
    private static final Logger DECISIONS = LoggerFactory.getLogger(Logs.DECISIONS);

    private final RecentRequests recent = new RecentRequests();
    private final Map<Worker, WorkerStats> byWorker = new MapMaker().weakKeys().makeMap();
    private final Supplier<ServerConfig> config;
    private final ModelSeries series;
    private final RequestMetrics metrics;
    private final ResponseMetrics responses;
    private final QueueMetrics queues;
    private final SessionMetrics sessions;
    private final GainMeter gain;
    private final GatewayWatch gateway;
    private final @Nullable Spans spans;

    public Observer(Supplier<ServerConfig> config, CollectorRegistry registry) {
        this.config = config;
        this.series = new ModelSeries(registry);
        this.metrics = new RequestMetrics(series);
        this.responses = new ResponseMetrics(series);
        this.queues = new QueueMetrics(registry);
        this.sessions = new SessionMetrics(registry);
        this.gain = new GainMeter(series);
        this.gateway = new GatewayWatch(metrics);
        URI collector = config.get().observe().otlpEndpoint();
        this.spans = collector == null ? null : new Spans(collector);
    }

    public RequestMetrics metrics() {
        return metrics;
    }

    public QueueMetrics queues() {
        return queues;
    }

    public SessionMetrics sessions() {
        return sessions;
    }

    public GainMeter gain() {
        return gain;
    }

    public GatewayWatch gateway() {
        return gateway;
    }

    public RecentRequests recent() {
        return recent;
    }

    public WorkerStats statsOf(Worker worker) {
        return byWorker.computeIfAbsent(worker, unused -> new WorkerStats());
    }

    /** Forgets the models that are no longer served. */
    public void sweep(Set<String> served) {
        series.sweep(served);
        gain.sweep(served);
    }

    public void ended(RequestRecord request, RoutingDecision decision, Ending ending) {
        request.end(ending);
        responses.ended(decision.baseModel(), decision.policyClass(), ending);
        if (decision.placement() instanceof SplitPlacement placement
                && (ending.answeredBy().isEmpty()
                        ? request.decision().steered()
                        : ending.answeredBy().equals(placement.address()))) {
            statsOf(placement.decodeWorker()).add(ending);
        }
    }

    public RequestRecord decided(Decided decided) {
        metrics.decided(decided);
        DecisionRecord record =
                DecisionRecord.of(decided, !config.get().routing().steering().shadow());
        if (spans != null) {
            spans.record(record);
        }
        if (config.get().observe().logDecisions()) {
            LoggingEventBuilder line = DECISIONS.atInfo();
            for (Map.Entry<String, Object> field : record.fields().entrySet()) {
                line = line.addKeyValue(field.getKey(), field.getValue());
            }
            line.log("Decided");
        }
        return recent.add(record);
    }

    /** For one pool's router. */
    public ReservationListener listener(String pool, @Nullable Consumer<ReplicaEvent> replicas) {
        return new ReservationListener() {
            @Override
            public boolean hasReplicas() {
                return replicas != null;
            }

            @Override
            public void share(ReplicaEvent event) {
                if (replicas != null) {
                    replicas.accept(event);
                }
            }

            @Override
            public void servedElsewhere(String baseModel) {
                metrics.servedElsewhere(baseModel);
            }

            @Override
            public void compared(String baseModel, int promptTokens, int cachedOnGateways, int cachedOnOurs) {
                metrics.compared(baseModel, promptTokens, cachedOnGateways, cachedOnOurs);
                gain.gateway.add(Instant.now(), new HitHistory.Hits(promptTokens, cachedOnGateways, 0));
            }

            @Override
            public void placed(ModelWorkers served, PickResult pick) {
                gain.placed(pool, served, pick);
            }

            @Override
            public void placedByPeer(ModelWorkers served, PromptBlocks prompt) {
                gain.balance(pool, served, prompt);
            }
        };
    }

    @Override
    public void close() {
        if (spans != null) {
            spans.close();
        }
    }
}
