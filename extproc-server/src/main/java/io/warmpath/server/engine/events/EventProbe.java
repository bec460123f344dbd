package io.warmpath.server.engine.events;

import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.zeromq.ZMQ;

/** Asks once whether an engine's event sockets work. Each call blocks for up to its timeout. */
public final class EventProbe {
    private static final long POLL_NANOS = Duration.ofMillis(5).toNanos();

    private EventProbe() {}

    /** Whether a ZeroMQ publisher is there. It need not send anything, as idle engines do not. */
    public static boolean publishes(InetSocketAddress address, Duration timeout) {
        try (ZMQ.Context context = ZmqConnection.newContext();
                ZmqConnection link = ZmqConnection.subscriber(context, () -> {})) {
            link.dial(address);
            return await(link, timeout, batch -> batch == null ? hasSettled(link.peer()) : batch.isNumbered());
        }
    }

    /** Whether a request for history is answered. It starts past any real batch, so it costs the engine nothing. */
    public static boolean replays(InetSocketAddress address, Duration timeout) {
        try (ZMQ.Context context = ZmqConnection.newContext();
                ZmqConnection link = ZmqConnection.replayRequest(context, address, Long.MAX_VALUE)) {
            return await(link, timeout, batch -> batch != null && batch.endsReplay());
        }
    }

    private static boolean hasSettled(ZmqConnection.Peer peer) {
        return peer.greeted() && System.nanoTime() - peer.greetedAtNanos() > ZmqConnection.SETTLE_NANOS;
    }

    private static boolean await(ZmqConnection link, Duration timeout, Predicate<@Nullable Batch> isProof) {
        long deadline = System.nanoTime() + timeout.toNanos();
        while (!isProof.test(link.receive())) {
            if (link.peer().refused() || System.nanoTime() - deadline > 0) {
                return false;
            }
            LockSupport.parkNanos(POLL_NANOS);
        }
        return true;
    }
}
