package io.warmpath.server.observe;

import io.prometheus.client.Collector;
import io.prometheus.client.Collector.MetricFamilySamples;
import io.warmpath.router.ModelDemand;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.replicas.ReplicaLink;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Reads each pool's demand, and how sharing with other replicas goes, at each scrape. */
public final class PoolMetrics extends Collector {
    private final Pools pools;
    private final @Nullable ReplicaLink replicas;

    public PoolMetrics(Pools pools, @Nullable ReplicaLink replicas) {
        this.pools = pools;
        this.replicas = replicas;
    }

    @Override
    public List<MetricFamilySamples> collect() {
        MetricsPage page = new MetricsPage();
        String help = "Requests running or waiting through this replica, and 1 if any lately found no worker.";
        for (WorkerPool pool : pools.all()) {
            for (ModelDemand demand : pool.router().demand()) {
                BiConsumer<String, Number> gauge = (state, count) -> page.gauge(
                        "model_demand", help, count, "pool", pool.name(), "model", demand.model(), "state", state);
                gauge.accept("running", demand.running());
                gauge.accept("waiting", demand.waiting());
                gauge.accept("refused", demand.refusedLately() ? 1 : 0);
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
        return page.families();
    }
}
