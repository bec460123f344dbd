package io.warmpath.server.engine;

import com.google.common.net.InetAddresses;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.ServerInfo;
import io.warmpath.server.config.EventPorts;
import io.warmpath.server.config.WorkerConfig;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.NavigableSet;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One of a server's KV caches.
 *
 * @param label its number in the engine's metrics
 * @param pin what a request names it by; empty for a server's only one
 * @param events null if they are not followed
 */
record RankLayout(int label, OptionalInt pin, WorkerConfig.@Nullable Events events) {
    private static final int LAST_PORT = 65_535;

    /** From the configuration and what the engine says. A port that the user gave wins. */
    static List<RankLayout> of(WorkerConfig server, EngineAdapter engine, ServerInfo info, Set<Integer> inMetrics) {
        NavigableSet<Integer> labels =
                new TreeSet<>(inMetrics.isEmpty() ? info.publishers().keySet() : inMetrics);
        Set<Integer> local = Set.copyOf(labels);
        // Each node shows only its own ranks, and requests pinned to those would leave the others idle.
        IntStream.range(0, info.ranks()).forEach(labels::add);
        if (labels.isEmpty()) {
            labels.add(0);
        }
        int first = engine.has(EngineAdapter.Trait.COUNTS_RANKS_PER_SERVER) ? labels.first() : 0;
        boolean several = labels.size() > 1;
        return labels.stream()
                .map(label -> new RankLayout(
                        label,
                        several ? OptionalInt.of(label - first) : OptionalInt.empty(),
                        local.isEmpty()
                                        || local.contains(label)
                                        || info.publishers().containsKey(label)
                                ? eventsOf(server, engine, info.publishers().get(label), label, several)
                                : null))
                .toList();
    }

    private static WorkerConfig.@Nullable Events eventsOf(
            WorkerConfig server,
            EngineAdapter engine,
            ServerInfo.@Nullable Publisher told,
            int label,
            boolean several) {
        InetAddress host = server.address().getAddress();
        // With another host, the engine dials out. We connect only to the worker's own.
        if (told == null
                || Math.max(told.port(), told.replayPort()) > LAST_PORT
                || (told.host() != null && !told.host().equals(InetAddresses.toAddrString(host)))) {
            return configuredEvents(server, engine, label, several);
        }
        InetSocketAddress published = new InetSocketAddress(host, told.port());
        WorkerConfig.Events events = configuredEvents(server, engine, label, several);
        if (server.unset().events()) {
            WorkerConfig.Events given = server.events();
            events = new WorkerConfig.Events(
                    published,
                    false,
                    given == null || given.replay() == null
                            ? null
                            : given.ofRank(several ? label : 0).replay());
        }
        return events != null
                        && server.unset().replay()
                        && told.replayPort() > 0
                        && events.endpoint().equals(published)
                ? new WorkerConfig.Events(published, false, new InetSocketAddress(host, told.replayPort()))
                : events;
    }

    /** By the flags and their defaults alone. */
    private static WorkerConfig.@Nullable Events configuredEvents(
            WorkerConfig server, EngineAdapter engine, int label, boolean several) {
        WorkerConfig.Events given = server.events();
        if (given == null
                || !fits(given, several ? label : 0)
                || (server.unset().events() && !engine.has(EngineAdapter.Trait.EXPOSES_ITS_CACHE))) {
            return null;
        } else if (server.unset().events() && label > 0) {
            return given.ofRank(
                    EventPorts.DEFAULT_EVENT_PORT + label - given.endpoint().getPort());
        }
        return given.ofRank(several ? label : 0);
    }

    private static boolean fits(WorkerConfig.Events events, int rank) {
        return Math.max(
                                events.endpoint().getPort(),
                                events.replay() == null ? 0 : events.replay().getPort())
                        + rank
                <= LAST_PORT;
    }
}
