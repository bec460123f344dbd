package io.warmpath.server;

import io.prometheus.client.CollectorRegistry;
import io.prometheus.client.Gauge;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Logs;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.runtime.FileWatch;
import io.warmpath.settings.InvalidSettingException;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the configuration's files again when they change. One that cannot be used changes nothing. */
final class Reloader implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);

    private final AtomicReference<ServerConfig> inForce;
    private final ServerConfig started;
    private final Supplier<ServerConfig> reader;
    private final Consumer<ServerConfig> check;
    private final Pools pools;
    private final Gauge refused;
    private final FileWatch watch;
    private final Consumer<@Nullable String> onRefusal;

    Reloader(
            AtomicReference<ServerConfig> inForce,
            Supplier<ServerConfig> reader,
            Consumer<ServerConfig> check,
            Pools pools,
            CollectorRegistry registry,
            Consumer<@Nullable String> onRefusal) {
        this.onRefusal = onRefusal;
        this.inForce = inForce;
        this.started = Objects.requireNonNull(inForce.get());
        this.reader = reader;
        this.check = check;
        this.pools = pools;
        this.refused = Gauge.build(
                        "warmpath_config_refused", "1 while the configuration's files hold one that was refused.")
                .register(registry);
        this.watch = new FileWatch(() -> Objects.requireNonNull(inForce.get()).files(), this::reload);
    }

    private void reload() {
        ServerConfig before = Objects.requireNonNull(inForce.get());
        try {
            ServerConfig next = reader.get();
            check.accept(next);
            apply(next, before);
            report(null);
            Logs.use(next.observe().logFormat());
            next.warnings().forEach(LOG::warn);
            next.needingRestart(started)
                    .forEach(part -> LOG.warn("The change to '{}' takes effect at the next start", part));
            LOG.info("Reloaded the configuration");
        } catch (InvalidSettingException e) {
            report(e.getMessage());
            LOG.error("Kept the old configuration: {}", e.getMessage());
        } catch (RuntimeException e) {
            report(e.toString());
            LOG.error("Kept the old configuration", e);
        }
    }

    private void report(@Nullable String refusal) {
        refused.set(refusal == null ? 0 : 1);
        onRefusal.accept(refusal);
    }

    /** A port for events shows that it is taken only when it is bound. */
    private void apply(ServerConfig next, ServerConfig before) {
        try {
            inForce.set(next);
            pools.apply(next);
        } catch (RuntimeException e) {
            inForce.set(before);
            pools.apply(before);
            throw e;
        }
    }

    @Override
    public void close() {
        watch.close();
    }
}
