package io.warmpath.server.engine;

import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.router.FaultLog;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.engine.events.EventStats;
import io.warmpath.server.engine.events.KvEventService;
import io.warmpath.server.runtime.Threads;
import io.warmpath.settings.InvalidSettingException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a fleet up to date from its workers' pages and events. Thread-safe. */
public final class FleetMonitor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FleetMonitor.class);
    private static final long TICK_MILLIS = 1000;

    /** One worker, with the counts of its event stream if it has one. */
    public record Watched(Worker worker, @Nullable EventStats events) {}

    private final KvEventService events = new KvEventService();
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(Threads.named("poll"));
    private final List<WorkerMonitor> monitors = new ArrayList<>();

    /** @throws InvalidSettingException if an address for events cannot be bound */
    @SuppressWarnings("FutureReturnValueIgnored") // ticks catch what they throw, and end with the timer
    public FleetMonitor(ServerConfig config, Fleet fleet, EngineClient client, TokenSources tokens) {
        WorkerMonitor.Shared shared = new WorkerMonitor.Shared(config, fleet, client, tokens, events);
        try {
            config.workers().forEach(server -> monitors.add(new WorkerMonitor(shared, server)));
        } catch (InvalidSettingException e) {
            close();
            throw e;
        }
        // Spread over the second, a large fleet's polls do not all land on the same requests.
        long spacingMicros = Math.min(5_000, TICK_MILLIS * 1000 / Math.max(1, monitors.size()));
        for (int i = 0; i < monitors.size(); i++) {
            WorkerMonitor monitor = monitors.get(i);
            timer.scheduleWithFixedDelay(
                    () -> tick(monitor), i * spacingMicros, TICK_MILLIS * 1000, TimeUnit.MICROSECONDS);
        }
    }

    private static void tick(WorkerMonitor monitor) {
        try {
            monitor.tick();
        } catch (RuntimeException e) {
            FaultLog.report(LOG, "Polling a worker failed", e);
        }
    }

    /** Whether every worker has answered or failed once, with its tokenizer loaded and its history replayed. */
    public boolean hasSettled() {
        return monitors.stream().allMatch(WorkerMonitor::hasSettled);
    }

    public List<Watched> watched() {
        return monitors.stream()
                .flatMap(monitor -> monitor.ranks().stream())
                .map(rank -> new Watched(
                        rank.worker(),
                        rank.events() == null ? null : rank.events().stats()))
                .toList();
    }

    @Override
    public void close() {
        timer.shutdownNow();
        events.close();
    }
}
