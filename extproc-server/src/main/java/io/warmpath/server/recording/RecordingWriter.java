package io.warmpath.server.recording;

import io.warmpath.fleet.ModelWorkers;
import io.warmpath.server.config.RecordConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Ending;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.security.Secret;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/** Puts requests into the file, behind the header and the fleet's description that each part needs. Not thread-safe. */
final class RecordingWriter implements AutoCloseable {
    private static final long FLEET_PERIOD_NANOS = Duration.ofSeconds(10).toNanos();

    /** A large fleet is described less often, or it would crowd out the requests. */
    private static final long PERIOD_PER_WORKER_NANOS = Duration.ofMillis(200).toNanos();

    private record Served(String pool, String model) {}

    private final RecordConfig settings;
    private final Supplier<ServerConfig> config;
    private final Pools pools;
    private final Observer observer;
    private final RotatingFile file;
    private final Lines lines;
    private final Map<Served, Long> describedAtNanos = new HashMap<>();
    private boolean hasHeader;

    RecordingWriter(
            RecordConfig settings, Supplier<ServerConfig> config, Pools pools, Observer observer, Secret secret) {
        this.settings = settings;
        this.config = config;
        this.pools = pools;
        this.observer = observer;
        this.file = new RotatingFile(settings.file(), settings.maxBytes());
        this.lines = new Lines(secret);
    }

    void detectExternalChange() {
        file.detectExternalChange();
    }

    void write(RecordedRequest request, Ending ending) throws IOException {
        Served served = new Served(
                request.decided().pool(), request.decided().decision().baseModel());
        byte[] row = lines.request(request, ending);
        byte[] fleet = fleetIfDue(served, false);
        if (file.makeRoomFor(fleet.length + row.length) || !hasHeader) {
            hasHeader = false;
            describedAtNanos.clear();
            file.append(lines.header(settings));
            hasHeader = true;
            fleet = fleetIfDue(served, false);
        }
        if (fleet.length > 0) {
            file.append(fleet);
            describedAtNanos.put(served, System.nanoTime());
        }
        file.append(row);
    }

    private byte[] fleetIfDue(Served served, boolean anyway) {
        WorkerPool pool = pools.named(served.pool());
        ModelWorkers workers = pool == null ? null : pool.router().fleet().workersFor(served.model());
        Long last = describedAtNanos.get(served);
        return workers != null
                        && (anyway
                                || last == null
                                || System.nanoTime() - last
                                        > Math.max(
                                                FLEET_PERIOD_NANOS,
                                                PERIOD_PER_WORKER_NANOS
                                                        * workers.workers().size()))
                ? lines.fleet(served.pool(), workers, config.get().routing(), observer)
                : new byte[0];
    }

    /** Ends with the latest speeds, which a short recording would otherwise lack. */
    @Override
    public void close() throws IOException {
        try (file) {
            for (Served served : describedAtNanos.keySet()) {
                byte[] fleet = fleetIfDue(served, true);
                if (file.makeRoomFor(fleet.length)) {
                    file.append(lines.header(settings));
                }
                file.append(fleet);
            }
        }
    }
}
