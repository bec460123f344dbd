package io.warmpath.server.replicas;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.log.FaultLog;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.server.config.ReplicaConfig;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.replicas.ReplicaEventCodec.Batch;
import io.warmpath.server.runtime.Threads;
import io.warmpath.server.security.Secret;
import io.warmpath.time.Throttle;
import java.io.IOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.UnifiedJedis;
import redis.clients.jedis.params.XAddParams;
import redis.clients.jedis.params.XReadParams;
import redis.clients.jedis.resps.StreamEntryBinary;

/**
 * Carries events between replicas on two threads of its own, so that no request waits for it. They travel through three
 * capped streams. From the history of two, a new replica learns the recent placements and the workers of stored responses.
 * The third is for admission, and replicas of the first release neither read nor write it.
 */
public final class ReplicaLink implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaLink.class);
    private static final byte[] FIELD = {'n'};
    private static final long HEARTBEAT_MILLIS = 1000;

    /** Gathers a busy replica's events into fewer round trips. */
    private static final long GATHER_MILLIS = 2;

    private static final long PLACEMENT_HISTORY_BYTES = 64 << 20;
    private static final Duration PLACEMENT_HISTORY = Duration.ofMinutes(10);
    private static final long MAX_ENTRIES = 200_000;
    private static final long MAX_ADMISSION_ENTRIES = 1000;
    private static final long KEPT_SECONDS = Duration.ofDays(1).toSeconds();
    private static final int ENTRIES_PER_READ = 64;

    private interface Session {
        void run(UnifiedJedis server) throws InterruptedException;
    }

    private final Valkey valkey;
    private final String placements;
    private final String responses;
    private final String admission;
    private final long self = new SecureRandom().nextLong();
    private final Outgoing outgoing = new Outgoing();
    private final ExecutorService threads = Executors.newFixedThreadPool(2, Threads.named("replicas"));
    private final Map<String, StreamEntryID> readUpTo = new HashMap<>();
    private final AtomicBoolean failing = new AtomicBoolean();
    private volatile Supplier<Collection<WorkerPool>> pools = List::of;
    private volatile boolean connected;
    private volatile boolean caughtUp;
    private double meanEntryBytes = 1024;

    public ReplicaLink(ReplicaConfig config, @Nullable SSLContext tls, Secret secret, Map<String, String> environment) {
        valkey = new Valkey(config, tls, environment);
        String prefix = "warmpath:{" + secret.fingerprint() + "}:" + ReplicaEventCodec.VERSION;
        placements = prefix + ":placements";
        responses = prefix + ":responses";
        readUpTo.put(
                placements,
                new StreamEntryID(Instant.now().minus(PLACEMENT_HISTORY).toEpochMilli(), 0));
        readUpTo.put(responses, new StreamEntryID(0, 0));
        admission = prefix + ":admission";
        readUpTo.put(admission, new StreamEntryID(0, 0));
    }

    /** Call once the workers are known, since events about unknown workers are ignored. */
    public void start(Supplier<Collection<WorkerPool>> shared) {
        pools = shared;
        threads.execute(() -> keepRunning(this::send, outgoing::discard));
        threads.execute(() -> keepRunning(this::receive, () -> {
            connected = false;
            caughtUp = true;
            forgetSilent();
        }));
    }

    public void share(String pool, ReplicaEvent event) {
        outgoing.add(pool, event);
    }

    public boolean isConnected() {
        return connected;
    }

    /** Whether the streams' history has been read, or the attempt has failed. */
    public boolean hasCaughtUp() {
        return caughtUp;
    }

    public long droppedEvents() {
        return outgoing.dropped();
    }

    private void keepRunning(Session session, Runnable afterFailure) {
        try {
            while (!threads.isShutdown()) {
                try (UnifiedJedis server = valkey.connect()) {
                    session.run(server);
                } catch (RuntimeException | Error e) {
                    if (!threads.isShutdown() && failing.compareAndSet(false, true)) {
                        LOG.warn(
                                "Sharing through {} fails, so this replica routes alone meanwhile: {}",
                                valkey,
                                Valkey.describe(e));
                    }
                    FaultLog.supervise(LOG, "Forgetting what was shared failed", afterFailure);
                    Thread.sleep(HEARTBEAT_MILLIS);
                }
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private void send(UnifiedJedis server) throws InterruptedException {
        Throttle beats = new Throttle();
        while (!threads.isShutdown()) {
            boolean beat = beats.tryPass(TimeUnit.MILLISECONDS.toNanos(HEARTBEAT_MILLIS), System.nanoTime());
            if (beat) {
                pools.get().forEach(pool -> outgoing.reportOpen(pool.name()));
            }
            outgoing.take(HEARTBEAT_MILLIS).stream()
                    .collect(Collectors.groupingBy(addressed -> streamFor(addressed.event())))
                    .forEach((stream, events) ->
                            append(server, stream, ReplicaEventCodec.write(new Batch(self, events))));
            if (beat) {
                Stream.of(placements, responses, admission).forEach(stream -> server.expire(stream, KEPT_SECONDS));
                if (connected && failing.compareAndSet(true, false)) {
                    LOG.info("Sharing through {} works again", valkey);
                }
            }
            Thread.sleep(GATHER_MILLIS);
        }
    }

    private String streamFor(ReplicaEvent event) {
        if (event instanceof ReplicaEvent.Admission) {
            return admission;
        }
        return event instanceof ReplicaEvent.ResponseStored ? responses : placements;
    }

    /** Valkey caps a stream by its count of entries, so the cap is worked out from their mean size. */
    private void append(UnifiedJedis server, String stream, byte[] entry) {
        long kept = stream.equals(admission) ? MAX_ADMISSION_ENTRIES : MAX_ENTRIES;
        if (stream.equals(placements)) {
            meanEntryBytes += (entry.length - meanEntryBytes) / 64;
            kept = Math.min(MAX_ENTRIES, (long) (PLACEMENT_HISTORY_BYTES / meanEntryBytes));
        }
        server.xadd(
                stream.getBytes(UTF_8),
                XAddParams.xAddParams().maxLen(kept).approximateTrimming(),
                Map.of(FIELD, entry));
    }

    private void receive(UnifiedJedis server) {
        boolean pastHistory = false;
        while (!threads.isShutdown()) {
            IdentityHashMap<byte[], StreamEntryID> from = new IdentityHashMap<>();
            readUpTo.forEach((stream, id) -> from.put(stream.getBytes(UTF_8), id));
            List<Map.Entry<byte[], List<StreamEntryBinary>>> streams = Objects.requireNonNullElse(
                    server.xreadBinary(
                            XReadParams.xReadParams().count(ENTRIES_PER_READ).block((int) HEARTBEAT_MILLIS), from),
                    List.of());
            connected = true;
            for (Map.Entry<byte[], List<StreamEntryBinary>> stream : streams) {
                for (StreamEntryBinary entry : stream.getValue()) {
                    readUpTo.put(new String(stream.getKey(), UTF_8), entry.getID());
                    for (byte[] bytes : entry.getFields().values()) {
                        apply(bytes, pastHistory);
                    }
                }
            }
            if (streams.stream().allMatch(stream -> stream.getValue().size() < ENTRIES_PER_READ)) {
                caughtUp = true;
                pastHistory = true;
            }
            forgetSilent();
        }
    }

    private void apply(byte[] entry, boolean isFresh) {
        try {
            Batch batch = ReplicaEventCodec.read(entry);
            for (WorkerPool pool : batch.sender() == self ? List.<WorkerPool>of() : pools.get()) {
                batch.events().stream()
                        .filter(addressed -> addressed.pool().equals(pool.name()))
                        .forEach(addressed -> pool.router().peers().apply(batch.sender(), addressed.event(), isFresh));
            }
        } catch (IOException e) {
            FaultLog.report(LOG, "Another replica's events could not be read, and are skipped", e);
        }
    }

    private void forgetSilent() {
        pools.get().forEach(pool -> pool.router().peers().forgetSilent());
    }

    @Override
    public void close() {
        threads.shutdownNow();
    }
}
