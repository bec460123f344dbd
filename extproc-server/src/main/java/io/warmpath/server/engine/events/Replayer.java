package io.warmpath.server.engine.events;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.zeromq.ZMQ;

/**
 * Fetches the replays that one worker's {@link Sequencer} needs. Each request has a socket of its own, so that the rest
 * of an abandoned reply is never mistaken for the next. For the event loop's thread, except {@link #queuedBytes}.
 */
final class Replayer {
    private static final long SILENCE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long TURN_WAIT_NANOS = Duration.ofMillis(20).toNanos();

    private final ZMQ.Context context;
    private final EventLoop loop;
    private final Semaphore turns;
    private final InetSocketAddress engine;
    private final Sequencer sequencer;
    private volatile @Nullable ZmqConnection request;
    private long heardAtNanos;

    /** {@code turns} bounds the replays in progress, and so the memory of their queues, when a fleet is joined. */
    Replayer(ZMQ.Context context, EventLoop loop, Semaphore turns, InetSocketAddress engine, Sequencer sequencer) {
        this.context = context;
        this.loop = loop;
        this.turns = turns;
        this.engine = engine;
        this.sequencer = sequencer;
    }

    /** As {@link EventLoop.Task#run}, on behalf of {@code owner}. */
    long run(EventLoop.Task owner, long nowNanos) {
        if (!sequencer.needsReplay()) {
            return EventLoop.IDLE;
        }
        ZmqConnection link = request;
        if (link == null) {
            return ask(owner, nowNanos) ? 0 : TURN_WAIT_NANOS;
        }
        for (int i = 0; i < Subscription.BATCHES_PER_TURN; i++) {
            Batch batch = link.receive();
            if (batch == null) {
                return awaitMore(nowNanos);
            }
            heardAtNanos = nowNanos;
            if (!sequencer.replayed(batch)) {
                abandon();
                break;
            }
        }
        return 0;
    }

    void abandon() {
        ZmqConnection link = request;
        if (link != null) {
            request = null;
            turns.release();
            loop.discard(link);
        }
    }

    long queuedBytes() {
        ZmqConnection link = request;
        return link == null ? 0 : link.queuedBytes();
    }

    private boolean ask(EventLoop.Task owner, long nowNanos) {
        if (turns.availablePermits() == 0) {
            return false;
        }
        ZmqConnection link = ZmqConnection.replayRequest(context, engine, sequencer.beginReplay());
        turns.acquireUninterruptibly();
        request = link;
        heardAtNanos = nowNanos;
        loop.watch(link, owner);
        return true;
    }

    private long awaitMore(long nowNanos) {
        long left = heardAtNanos + SILENCE_NANOS - nowNanos;
        if (left > 0) {
            return left;
        }
        abandon();
        sequencer.replayBrokeOff();
        return 0;
    }
}
