package io.warmpath.server.engine;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.Worker;
import io.warmpath.log.FaultLog;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.Member;
import io.warmpath.server.engine.events.EventStream;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.time.Throttle;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a fleet up to date with its members, and with their pages and events. Thread-safe. */
public final class FleetMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(FleetMonitor.class);
    private static final long TICK_MICROS = 1_000_000;

    /** Gives the gateway time to learn of a new member, since it silently ignores an address that it does not know. */
    private static final long JOIN_MICROS = 500_000;

    private static final int MAX_SERVERS = 4096;

    /** One worker, with its event stream if it has one. */
    public record Watched(
            Worker worker, String pod, @Nullable EventStream events) {}

    private record Entry(Member member, WorkerMonitor monitor, Future<?> polling) {}

    private final MonitorContext engines;
    private final Fleet fleet;
    private final Throttle warnings = new Throttle();
    private volatile Map<InetSocketAddress, Entry> entries = Map.of();

    @GuardedBy("this")
    private boolean hasStarted;

    public FleetMonitor(MonitorContext engines, Fleet fleet) {
        this.engines = engines;
        this.fleet = fleet;
    }

    /** Stops watching the servers that are not among these. */
    public synchronized void keepOnly(List<Member> members) {
        Map<InetSocketAddress, Member> wanted = new HashMap<>();
        members.forEach(member -> wanted.put(member.worker().address(), member));
        Map<InetSocketAddress, Entry> kept = new LinkedHashMap<>();
        entries.forEach((address, entry) -> {
            Member now = wanted.get(address);
            if (now != null && now.isSameServer(entry.member())) {
                entry.monitor().setDraining(now.draining());
                kept.put(address, new Entry(now, entry.monitor(), entry.polling()));
            } else {
                entry.polling().cancel(false);
                entry.monitor().close();
                engines.watched().remove(address);
                LOG.info("Worker {} has left", Addresses.text(address));
            }
        });
        entries = kept;
    }

    /**
     * Watches these and no others. One that is draining already, such as a pod that is still loading, joins later.
     *
     * @return whether none had to be left out
     * @throws InvalidSettingException if an address for events cannot be bound
     */
    public synchronized boolean become(List<Member> members) {
        keepOnly(members);
        List<Member> joining = members.stream()
                .filter(member -> !member.draining()
                        && !entries.containsKey(member.worker().address()))
                .toList();
        // Spread over the second, a large fleet's polls do not all land on the same requests.
        long spacingMicros = Math.min(5_000, TICK_MICROS / Math.max(1, joining.size()));
        long delayMicros = hasStarted ? JOIN_MICROS : 0;
        hasStarted = true;
        Map<InetSocketAddress, Entry> all = new LinkedHashMap<>(entries);
        boolean whole = true;
        try {
            for (Member member : joining) {
                if (mayJoin(member.worker().address(), all.size())) {
                    all.put(member.worker().address(), join(member, delayMicros));
                    delayMicros += spacingMicros;
                } else {
                    whole = false;
                }
            }
        } finally {
            entries = all;
        }
        fleet.discovered();
        return whole;
    }

    private boolean mayJoin(InetSocketAddress address, int servers) {
        boolean may = servers < MAX_SERVERS && engines.watched().add(address);
        if (!may && warnings.tryPass(Duration.ofMinutes(1).toNanos(), System.nanoTime())) {
            LOG.warn(
                    "Worker {} is left out: {}",
                    Addresses.text(address),
                    servers < MAX_SERVERS ? "it is in another pool" : "a pool has at most " + MAX_SERVERS + " servers");
        }
        return may;
    }

    private Entry join(Member member, long delayMicros) {
        WorkerMonitor monitor;
        try {
            monitor = new WorkerMonitor(engines, fleet, member.worker());
        } catch (InvalidSettingException e) {
            engines.watched().remove(member.worker().address());
            throw e;
        }
        return new Entry(
                member,
                monitor,
                engines.timer()
                        .scheduleWithFixedDelay(
                                () -> FaultLog.supervise(LOG, "Polling a worker failed", monitor::tick),
                                delayMicros,
                                TICK_MICROS,
                                TimeUnit.MICROSECONDS));
    }

    public List<Member> members() {
        return entries.values().stream().map(Entry::member).toList();
    }

    /** Whether every worker has answered or failed once, with its tokenizer loaded and its history replayed. */
    public boolean hasSettled() {
        return entries.values().stream().allMatch(entry -> entry.monitor().hasSettled());
    }

    public boolean isReplaying() {
        return entries.values().stream().anyMatch(entry -> entry.monitor().isReplaying());
    }

    public List<Watched> watched() {
        return entries.values().stream()
                .flatMap(entry -> entry.monitor().ranks().stream()
                        .map(rank -> new Watched(rank.worker(), entry.member().pod(), rank.events())))
                .toList();
    }

    /** What the workers that take requests say of each model and adapter, by its name. */
    public NavigableMap<String, JsonNode> modelCards() {
        NavigableMap<String, JsonNode> cards = new TreeMap<>();
        for (Entry entry : entries.values()) {
            if (entry.member().worker().role() == Role.DECODE && !entry.member().draining()) {
                entry.monitor().modelCards().forEach(cards::putIfAbsent);
            }
        }
        return cards;
    }

    /** Whether the workers let web pages of any origin read their answers, as both engines do by default. */
    public boolean allowsAnyOrigin() {
        return entries.values().stream().allMatch(entry -> entry.monitor().allowsAnyOrigin());
    }
}
