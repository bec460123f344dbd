package io.warmpath.server.observe;

import io.prometheus.client.CollectorRegistry;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.reservation.ReservationListener;
import io.warmpath.server.config.ServerConfig;
import java.net.URI;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.LoggingEventBuilder;

/** Passes each decision to all who record it. Thread-safe. */
public final class Observer implements AutoCloseable {
    private static final Logger DECISIONS = LoggerFactory.getLogger(Logs.DECISIONS);

    final RecentDecisions recent = new RecentDecisions();
    final HitHistory hits = new HitHistory();

    /** In shadow mode, what the gateway's own choices got. */
    final HitHistory gatewayHits = new HitHistory();

    private final Supplier<ServerConfig> config;
    private final RequestMetrics metrics;
    private final GatewayWatch gateway;
    private final @Nullable Spans spans;

    public Observer(Supplier<ServerConfig> config, CollectorRegistry registry) {
        this.config = config;
        this.metrics = new RequestMetrics(registry);
        this.gateway = new GatewayWatch(metrics);
        URI collector = config.get().observe().otlpEndpoint();
        this.spans = collector == null ? null : new Spans(collector);
    }

    public RequestMetrics metrics() {
        return metrics;
    }

    public GatewayWatch gateway() {
        return gateway;
    }

    public void decided(Decided decided) {
        metrics.decided(decided);
        DecisionRecord record = DecisionRecord.of(decided);
        recent.add(record);
        hits.add(record.time(), record.promptTokens(), record.cachedTokens());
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
    }

    /** For one pool's router. */
    public ReservationListener listener(@Nullable Consumer<ReplicaEvent> replicas) {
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
                gatewayHits.add(Instant.now(), promptTokens, cachedOnGateways);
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
