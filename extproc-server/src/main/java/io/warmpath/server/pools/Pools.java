package io.warmpath.server.pools;

import io.warmpath.fleet.OutlierDetector;
import io.warmpath.router.DefaultRouter;
import io.warmpath.server.config.Members;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.WorkerFile;
import io.warmpath.server.engine.MonitorContext;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.RoutingSettings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** All pools, kept in line with the configuration. Thread-safe. */
public final class Pools implements AutoCloseable {
    /** Makes a pool's router. */
    public interface Routers {
        DefaultRouter build(String pool, RoutingSettings settings, int pools);
    }

    private final MonitorContext engines;
    private final Routers routers;
    private volatile Map<String, WorkerPool> byName = Map.of();

    public Pools(MonitorContext engines, Routers routers) {
        this.engines = engines;
        this.routers = routers;
    }

    public @Nullable WorkerPool named(String name) {
        return byName.get(name);
    }

    public Collection<WorkerPool> all() {
        return byName.values();
    }

    /** Throws {@link InvalidSettingException} for what {@link #apply} would otherwise fail on halfway. */
    public static void check(ServerConfig config) {
        for (PoolConfig pool : config.pools()) {
            if (pool.members() instanceof Members.InFile source) {
                WorkerFile.read(source.file(), config.eventPorts());
            }
            Path edsFile = pool.edsFile();
            if (edsFile != null && !Files.isWritable(edsFile.resolveSibling("."))) {
                throw new InvalidSettingException(edsFile + ": the eds_file's folder is missing or read-only");
            }
        }
    }

    public synchronized void apply(ServerConfig config) {
        RoutingSettings settings = config.routing().sharedBy(config.pools().size());
        Map<String, WorkerPool> before = byName;
        Map<String, WorkerPool> next = new LinkedHashMap<>();
        for (PoolConfig wanted : config.pools()) {
            WorkerPool pool = before.get(wanted.name());
            if (pool == null) {
                pool = new WorkerPool(
                        wanted.name(),
                        routers.build(wanted.name(), settings, config.pools().size()),
                        engines);
            } else {
                pool.router().reconfigure(settings);
            }
            next.put(wanted.name(), pool);
        }
        byName = next;
        before.values().stream().filter(pool -> !next.containsKey(pool.name())).forEach(WorkerPool::dissolve);
        for (PoolConfig wanted : config.pools()) {
            Objects.requireNonNull(next.get(wanted.name())).follow(wanted, config.eventPorts());
        }
    }

    /** The gateway saw this server break a response off. Which of its ranks did cannot be known. */
    public void reportReset(String address) {
        all().stream()
                .flatMap(pool -> pool.router().fleet().workers().stream())
                .filter(worker -> worker.id().address().equals(address))
                .forEach(worker -> worker.outlierDetector().failed(OutlierDetector.Failure.RESET, System.nanoTime()));
    }

    public boolean hasQueuedRequests() {
        return all().stream().anyMatch(pool -> pool.router().hasQueuedRequests());
    }

    public void stopQueueing() {
        all().forEach(pool -> pool.router().stopQueueing());
    }

    @Override
    public void close() {
        all().forEach(WorkerPool::stopFollowing);
    }
}
