package io.warmpath.server.pools;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.log.FaultLog;
import io.warmpath.router.DefaultRouter;
import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.Member;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.discovery.Discovery;
import io.warmpath.server.discovery.EdsFile;
import io.warmpath.server.engine.FleetMonitor;
import io.warmpath.server.engine.MonitorContext;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One pool: its members, and a router that knows no others. Thread-safe. */
public final class WorkerPool implements RoutedPool {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerPool.class);
    private static final long RETRY_SECONDS = 2;

    private final String name;
    private final DefaultRouter router;
    private final FleetMonitor monitor;
    private final ScheduledExecutorService timer;

    @GuardedBy("this")
    private @Nullable Following following;

    @GuardedBy("this")
    private List<Member> found = List.of();

    @GuardedBy("this")
    private boolean willRetry;

    private volatile boolean discovered;

    /** One run of discovery. What an earlier one reports late is ignored. */
    private final class Following {
        final PoolConfig config;
        final EventPorts ports;
        Discovery discovery = () -> {};
        Optional<List<Member>> written = Optional.empty();

        Following(PoolConfig config, EventPorts ports) {
            this.config = config;
            this.ports = ports;
        }

        void report(List<Member> members) {
            synchronized (WorkerPool.this) {
                if (following == this) {
                    found = members;
                    reconcile(this);
                }
            }
        }
    }

    WorkerPool(String name, DefaultRouter router, MonitorContext engines) {
        this.name = name;
        this.router = router;
        this.monitor = new FleetMonitor(engines, router.fleet());
        this.timer = engines.timer();
    }

    public String name() {
        return name;
    }

    @Override
    public DefaultRouter router() {
        return router;
    }

    @Override
    public Map<String, JsonNode> modelCards() {
        return monitor.modelCards();
    }

    @Override
    public boolean allowsAnyOrigin() {
        return monitor.allowsAnyOrigin();
    }

    /** Only the configuration can tell a gateway which worker serves what. */
    public void warnOfUndeclaredModels() {
        boolean declared = monitor.members().stream()
                .noneMatch(member -> member.worker().models().isEmpty());
        long kinds = router.fleet().anyModel().workers().stream()
                .map(worker -> Set.copyOf(worker.profile().models()))
                .filter(names -> !names.isEmpty())
                .distinct()
                .count();
        if (kinds > 1 && !declared) {
            LOG.warn(
                    "The workers of pool {} serve different models, and the configuration does not say which. While Warmpath is down, some requests will reach a worker that lacks their model. List each worker's 'models', give each model a pool, or use envoy-config --fail-closed.",
                    name);
        }
    }

    public FleetMonitor monitor() {
        return monitor;
    }

    /** Whether its source has answered once. */
    public boolean isDiscovered() {
        return discovered;
    }

    /** Members that the new source also has keep their caches and their load. */
    synchronized void follow(PoolConfig config, EventPorts ports) {
        if (following != null && following.config.equals(config) && following.ports.equals(ports)) {
            return;
        }
        stopFollowing();
        Following next = new Following(config, ports);
        following = next;
        next.discovery = Discovery.start(config.members(), ports, next::report);
    }

    @GuardedBy("this")
    private void reconcile(Following by) {
        boolean whole = false;
        try {
            whole = monitor.become(found);
            Path edsFile = by.config.edsFile();
            List<Member> members = monitor.members();
            if (edsFile != null && !by.written.equals(Optional.of(members))) {
                EdsFile.write(edsFile, name, members);
                by.written = Optional.of(members);
            }
            discovered = true;
        } catch (IOException e) {
            whole = false;
            LOG.warn("Envoy may not know the workers of pool {}: {}", name, e.getMessage());
        } finally {
            if (!whole) {
                retryLater();
            }
        }
    }

    /** What stood in the way, such as another pool's hold on a relabelled pod, may end without news from our source. */
    @SuppressWarnings("FutureReturnValueIgnored") // a failed retry has scheduled the next
    @GuardedBy("this")
    private void retryLater() {
        if (!willRetry) {
            willRetry = true;
            timer.schedule(
                    () -> FaultLog.supervise(LOG, "Updating pool " + name + " failed", this::retry),
                    RETRY_SECONDS,
                    TimeUnit.SECONDS);
        }
    }

    private synchronized void retry() {
        willRetry = false;
        if (following != null) {
            reconcile(following);
        }
    }

    synchronized void stopFollowing() {
        if (following != null) {
            following.discovery.close();
            following = null;
        }
    }

    /** Requests that it has placed run on. */
    synchronized void dissolve() {
        stopFollowing();
        router.close();
        monitor.keepOnly(List.of());
    }
}
