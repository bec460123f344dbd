package io.warmpath.server.discovery;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.WorkerConfig;
import io.warmpath.server.runtime.Periodic;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the names in a list of workers. One whose name loses its address keeps the last, and fails its health checks. */
final class ListedWorkers implements Discovery {
    private static final Logger LOG = LoggerFactory.getLogger(ListedWorkers.class);
    private static final Duration PERIOD = Duration.ofSeconds(2);

    private final Consumer<List<Member>> onChange;
    private final Periodic lookUps = new Periodic("dns");

    @GuardedBy("this")
    private List<WorkerConfig> listed = List.of();

    @GuardedBy("this")
    private Map<WorkerConfig, WorkerConfig> resolved = Map.of();

    ListedWorkers(Consumer<List<Member>> onChange) {
        this.onChange = onChange;
        lookUps.start(PERIOD, PERIOD, LOG, "Looking up the workers' names failed", this::lookUpAgain);
    }

    synchronized void become(List<WorkerConfig> workers) {
        listed = workers;
        report(lookUp());
    }

    private synchronized void lookUpAgain() {
        Map<WorkerConfig, WorkerConfig> now = lookUp();
        if (!now.equals(resolved)) {
            report(now);
        }
    }

    @GuardedBy("this")
    private Map<WorkerConfig, WorkerConfig> lookUp() {
        Map<WorkerConfig, WorkerConfig> found = new LinkedHashMap<>();
        for (WorkerConfig worker : listed) {
            WorkerConfig now = worker.lookedUp();
            now = now != null ? now : resolved.get(worker);
            if (now != null) {
                found.put(worker, now);
            }
        }
        return found;
    }

    @GuardedBy("this")
    private void report(Map<WorkerConfig, WorkerConfig> found) {
        resolved = found;
        Map<InetSocketAddress, WorkerConfig> byAddress = new LinkedHashMap<>();
        found.values().forEach(worker -> byAddress.putIfAbsent(worker.address(), worker));
        onChange.accept(Member.allOf(List.copyOf(byAddress.values())));
    }

    @Override
    public void close() {
        lookUps.close();
    }
}
