package io.warmpath.server.engine.events;

import io.warmpath.index.events.WorkerBlocks;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.zeromq.ZMQ;

/** Keeps one worker's event socket open and feeds its {@link Sequencer}. Runs on the event loop. */
final class Subscription implements EventStream, EventLoop.Task {
    static final int BATCHES_PER_TURN = 64;

    private static final long MIN_REDIAL_NANOS = Duration.ofMillis(50).toNanos();
    private static final long MAX_REDIAL_NANOS = Duration.ofSeconds(1).toNanos();

    /** Stretches the wait in a large fleet, so that one without events is dialled at most 100 times a second. */
    private static final long REDIAL_NANOS_PER_WORKER = Duration.ofMillis(10).toNanos();

    /** How long start-up waits for an engine that may publish no events at all. */
    private static final long FIRST_CONNECTION_NANOS = Duration.ofSeconds(2).toNanos();

    /** A restart reported within this time of a reconnection or a sequence going back is taken to be its cause. */
    private static final long SAME_RESTART_NANOS = Duration.ofSeconds(60).toNanos();

    /** Shared by all subscriptions. {@code replayTurns} bounds the replays in progress, and so their queues' memory. */
    record Shared(ZMQ.Context context, EventLoop loop, Semaphore replayTurns, Set<Subscription> open) {}

    private final Shared shared;
    private final WorkerBlocks blocks;
    private final EventStats counters = new EventStats();
    private final Sequencer sequencer;
    private final @Nullable Replayer replayer;
    private final long startedAtNanos = System.nanoTime();
    private final AtomicBoolean restartReported = new AtomicBoolean();
    private final CompletableFuture<@Nullable Void> ended = new CompletableFuture<>();

    /** Null when the engine dials us. */
    private final @Nullable InetSocketAddress engine;

    private volatile @Nullable ZmqConnection connection;
    private volatile boolean connected;
    private volatile boolean caughtUp;
    private volatile boolean closing;

    private long greetingsSeen;
    private boolean hasEverConnected;
    private OptionalLong noticedAtNanos = OptionalLong.empty();
    private long dialAtNanos = startedAtNanos;
    private long redialNanos = MIN_REDIAL_NANOS;

    Subscription(
            Shared shared,
            String workerName,
            @Nullable InetSocketAddress engine,
            @Nullable InetSocketAddress replay,
            WorkerBlocks blocks) {
        this.shared = shared;
        this.engine = engine;
        this.blocks = blocks;
        this.sequencer = new Sequencer(workerName, blocks, replay != null, counters);
        this.replayer = replay == null ? null : new Replayer(shared, replay, sequencer);
        this.caughtUp = replay == null;
    }

    /** Binds on the caller's thread, so that it learns of a failure. Call before the first {@link #wake}. */
    void listen(InetSocketAddress address) {
        ZmqConnection listener = ZmqConnection.subscriber(shared.context(), this::wake);
        try {
            listener.listen(address);
        } catch (RuntimeException e) {
            listener.close();
            throw e;
        }
        connection = listener;
        shared.loop().watch(listener, this);
    }

    void wake() {
        shared.loop().wake(this);
    }

    @Override
    public boolean connected() {
        return connected;
    }

    @Override
    public void restarted() {
        restartReported.set(true);
        wake();
    }

    @Override
    public boolean caughtUp() {
        return caughtUp;
    }

    @Override
    public EventStats stats() {
        return counters;
    }

    @Override
    public long backlogBytes() {
        ZmqConnection live = connection;
        long queued = (live == null ? 0 : live.queuedBytes()) + (replayer == null ? 0 : replayer.queuedBytes());
        return queued + sequencer.backlogBytes();
    }

    @Override
    public void close() {
        closing = true;
        wake();
        ended.join();
    }

    @Override
    public long run(long nowNanos) {
        if (closing) {
            end();
            return EventLoop.IDLE;
        }
        if (restartReported.getAndSet(false)) {
            considerRestart(nowNanos);
        }
        long restartsBefore = counters.restarts.get();
        ZmqConnection live = connection;
        long delay = live == null ? dial(nowNanos) : read(live, nowNanos);
        if (connected && replayer != null) {
            delay = Math.min(delay, replayer.run(this, nowNanos));
        }
        if (counters.restarts.get() != restartsBefore) {
            noticedAtNanos = OptionalLong.of(nowNanos);
        }
        if (!caughtUp) {
            long waitNanos = startedAtNanos + FIRST_CONNECTION_NANOS - nowNanos;
            caughtUp = connected ? !sequencer.needsReplay() : waitNanos <= 0;
            delay = connected || caughtUp ? delay : Math.min(delay, waitNanos);
        }
        return delay;
    }

    private long dial(long nowNanos) {
        if (engine == null) {
            return EventLoop.IDLE;
        }
        if (dialAtNanos - nowNanos > 0) {
            return dialAtNanos - nowNanos;
        }
        ZmqConnection dialled = ZmqConnection.subscriber(shared.context(), this::wake);
        connection = dialled;
        greetingsSeen = 0;
        dialled.dial(engine);
        shared.loop().watch(dialled, this);
        return 0;
    }

    private long read(ZmqConnection live, long nowNanos) {
        for (int i = 0; i < BATCHES_PER_TURN; i++) {
            Batch batch = live.receive();
            if (batch == null) {
                return followPeer(live, nowNanos);
            }
            noticeNewPeer(live.peer(), nowNanos);
            sequencer.live(batch);
        }
        return 0;
    }

    private long followPeer(ZmqConnection live, long nowNanos) {
        ZmqConnection.Peer peer = live.peer();
        if (engine != null && (peer.lost() || peer.refused())) {
            // JeroMQ's own redialling stops after a protocol error, and costs the square of the fleet's size.
            hangUp();
            dialAtNanos = nowNanos + redialNanos;
            long longest = Math.max(
                    MAX_REDIAL_NANOS, REDIAL_NANOS_PER_WORKER * shared.open().size());
            redialNanos = Math.min(longest, 2 * redialNanos);
            return 0;
        }
        if (!peer.greeted()) {
            disconnected();
        } else if (peer.greetings() != greetingsSeen) {
            long unsettled = peer.greetedAtNanos() + ZmqConnection.SETTLE_NANOS - nowNanos;
            if (unsettled > 0) {
                return unsettled;
            }
            noticeNewPeer(peer, nowNanos);
        }
        return EventLoop.IDLE;
    }

    private void noticeNewPeer(ZmqConnection.Peer peer, long nowNanos) {
        if (peer.greetings() == greetingsSeen) {
            return;
        }
        greetingsSeen = peer.greetings();
        redialNanos = MIN_REDIAL_NANOS;
        noticedAtNanos = hasEverConnected ? OptionalLong.of(nowNanos) : OptionalLong.empty();
        hasEverConnected = true;
        abandonReplay();
        sequencer.doubt();
        connected = true;
    }

    private void considerRestart(long nowNanos) {
        boolean noticed = noticedAtNanos.isPresent() && nowNanos - noticedAtNanos.getAsLong() < SAME_RESTART_NANOS;
        noticedAtNanos = OptionalLong.empty();
        if (!connected) {
            sequencer.restart();
            if (engine != null) {
                hangUp();
                dialAtNanos = nowNanos;
            }
        } else if (!noticed) {
            abandonReplay();
            sequencer.doubt();
        }
    }

    private void end() {
        try {
            if (shared.open().remove(this)) {
                hangUp();
                blocks.reset();
            }
        } finally {
            ended.complete(null);
        }
    }

    private void hangUp() {
        disconnected();
        ZmqConnection live = connection;
        connection = null;
        if (live != null) {
            shared.loop().discard(live);
        }
    }

    private void disconnected() {
        connected = false;
        abandonReplay();
    }

    private void abandonReplay() {
        if (replayer != null) {
            replayer.abandon();
        }
    }
}
