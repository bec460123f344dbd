package io.warmpath.server.engine.events;

import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Fetches the replays that one worker's {@link Sequencer} needs. Each request has a socket of its own, so that the rest
 * of an abandoned reply is never mistaken for the next. For the event loop's thread, except {@link #queuedBytes}.
 */
final class Replayer {
    private static final long SILENCE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long TURN_WAIT_NANOS = Duration.ofMillis(20).toNanos();

    private final Subscription.Shared shared;
    private final InetSocketAddress engine;
    private final Sequencer sequencer;
    private volatile @Nullable ZmqConnection request;
    private long lastReplyNanos;

    Replayer(Subscription.Shared shared, InetSocketAddress engine, Sequencer sequencer) {
        this.shared = shared;
        this.engine = engine;
        this.sequencer = sequencer;
    }

    /** As {@link EventLoop.Task#run}, on behalf of {@code owner}. */
    long run(EventLoop.Task owner, long nowNanos) {
        if (!sequencer.needsReplay()) {
            return EventLoop.IDLE;
        }
        ZmqConnection connection = request;
        if (connection == null) {
            return ask(owner, nowNanos) ? 0 : TURN_WAIT_NANOS;
        }
        for (int i = 0; i < Subscription.BATCHES_PER_TURN; i++) {
            Batch batch = connection.receive();
            if (batch == null) {
                return awaitMore(nowNanos);
            }
            lastReplyNanos = nowNanos;
            if (!sequencer.replayed(batch)) {
                abandon();
                break;
            }
        }
        return 0;
    }

    void abandon() {
        ZmqConnection connection = request;
        if (connection != null) {
            request = null;
            shared.replayTurns().release();
            shared.loop().discard(connection);
        }
    }

    long queuedBytes() {
        ZmqConnection connection = request;
        return connection == null ? 0 : connection.queuedBytes();
    }

    private boolean ask(EventLoop.Task owner, long nowNanos) {
        if (shared.replayTurns().availablePermits() == 0) {
            return false;
        }
        ZmqConnection connection = ZmqConnection.replayRequest(shared.context(), engine, sequencer.beginReplay());
        shared.replayTurns().acquireUninterruptibly();
        request = connection;
        lastReplyNanos = nowNanos;
        shared.loop().watch(connection, owner);
        return true;
    }

    private long awaitMore(long nowNanos) {
        long left = lastReplyNanos + SILENCE_NANOS - nowNanos;
        if (left > 0) {
            return left;
        }
        abandon();
        sequencer.replayBrokeOff();
        return 0;
    }
}
