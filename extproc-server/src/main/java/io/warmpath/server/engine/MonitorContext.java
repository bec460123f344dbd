package io.warmpath.server.engine;

import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.engine.events.KvEventService;
import io.warmpath.server.runtime.Threads;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.function.Supplier;

/**
 * What the monitors of all pools share.
 *
 * @param config the one in force
 * @param watched every server's address, since a server belongs to one pool
 */
public record MonitorContext(
        Supplier<ServerConfig> config,
        EngineClient client,
        TokenSources tokens,
        KvEventService events,
        ScheduledExecutorService timer,
        Set<InetSocketAddress> watched)
        implements AutoCloseable {
    public static MonitorContext open(Supplier<ServerConfig> config, EngineClient client, TokenSources tokens) {
        ScheduledThreadPoolExecutor timer = new ScheduledThreadPoolExecutor(1, Threads.named("poll"));
        timer.setRemoveOnCancelPolicy(true);
        return new MonitorContext(config, client, tokens, new KvEventService(), timer, ConcurrentHashMap.newKeySet());
    }

    @Override
    public void close() {
        timer.shutdownNow();
        events.close();
    }
}
