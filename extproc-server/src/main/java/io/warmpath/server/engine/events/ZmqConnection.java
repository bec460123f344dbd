package io.warmpath.server.engine.events;

import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectableChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.zeromq.SocketType;
import org.zeromq.ZMQ;
import zmq.Msg;
import zmq.ZError;

/** One ZeroMQ socket, and what is known of its peer. Used by one thread at a time, except where noted. */
final class ZmqConnection implements AutoCloseable {
    /**
     * JeroMQ reports a handshake after the greeting, before the socket types are compared and our subscription is sent.
     * A peer counts as connected once it has outlasted both.
     */
    static final long SETTLE_NANOS = Duration.ofMillis(100).toNanos();

    /** A frame cannot be skipped unread, so a longer one costs the connection. */
    static final int MAX_FRAME_BYTES = 2 * BatchDecoder.MAX_PAYLOAD_BYTES;

    /** JeroMQ sometimes never starts reading a new connection; only this timeout gets it out. */
    private static final int HANDSHAKE_TIMEOUT_MILLIS = 750;

    /** JeroMQ takes anything that is not ZeroMQ for an older version of it. */
    private static final Integer ZMTP_3 = 3;

    private static final int WATCHED = ZMQ.EVENT_CONNECTED
            | ZMQ.EVENT_ACCEPTED
            | ZMQ.EVENT_HANDSHAKE_PROTOCOL
            | ZMQ.EVENT_DISCONNECTED
            | ZMQ.EVENT_CLOSED;

    /**
     * A snapshot of the socket's connections. Only a listening socket can have several.
     *
     * @param greetings how many peers have ever greeted us
     * @param greeted whether one has since there was last no connection
     * @param lost whether a connection has ever ended
     * @param refused whether an attempt to connect has ever failed
     */
    record Peer(int connections, long greetings, boolean greeted, long greetedAtNanos, boolean lost, boolean refused) {}

    private final ZMQ.Socket socket;
    private final Runnable onChange;
    private final AtomicLong queuedBytes = new AtomicLong();
    private volatile Peer peer = new Peer(0, 0, false, 0, false, false);

    /** {@code onChange} runs on JeroMQ's thread when {@link #peer} changes. */
    private ZmqConnection(ZMQ.Context context, SocketType type, int maxQueuedMessages, Runnable onChange) {
        this.socket = context.socket(type);
        this.onChange = onChange;
        socket.setLinger(0);
        socket.setRcvHWM(maxQueuedMessages);
        socket.setMaxMsgSize(MAX_FRAME_BYTES);
        socket.setHandshakeIvl(HANDSHAKE_TIMEOUT_MILLIS);
        // Idle engines send nothing, so only keep-alive can tell that a host has gone.
        socket.setTCPKeepAlive(1);
        socket.setTCPKeepAliveIdle(5);
        socket.setTCPKeepAliveInterval(2);
        socket.setTCPKeepAliveCount(3);
        socket.setMsgAllocator(size -> {
            queuedBytes.addAndGet(size);
            return new Msg(size);
        });
        socket.base().setEventHook(this::observe, WATCHED);
    }

    /**
     * JeroMQ queues a command and then signals its mailbox. A closing socket can act on its last command and close the
     * mailbox in between, so the signal fails though the command arrived. Any other failure is reported.
     */
    static ZMQ.Context newContext() {
        ZMQ.Context context = ZMQ.context(1);
        context.setNotificationExceptionHandler((thread, e) -> {
            if (!(e instanceof ZError.IOException && e.getCause() instanceof ClosedChannelException)) {
                thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
            }
        });
        return context;
    }

    /** Its short queue leaves a burst waiting in the engine, whose own queue is far longer. */
    static ZmqConnection subscriber(ZMQ.Context context, Runnable onChange) {
        ZmqConnection link = new ZmqConnection(context, SocketType.SUB, 256, onChange);
        link.socket.subscribe(ZMQ.SUBSCRIPTION_ALL);
        return link;
    }

    /** A DEALER, since a REQ socket would read only the first reply. */
    static ZmqConnection replayRequest(ZMQ.Context context, InetSocketAddress engine, long fromSequence) {
        ZmqConnection link = new ZmqConnection(context, SocketType.DEALER, 2000, () -> {});
        link.dial(engine);
        link.socket.send(new byte[0], ZMQ.SNDMORE | ZMQ.DONTWAIT);
        link.socket.send(ByteBuffer.allocate(Long.BYTES).putLong(fromSequence).array(), ZMQ.DONTWAIT);
        return link;
    }

    void dial(InetSocketAddress address) {
        socket.setIPv6(address.getAddress() instanceof Inet6Address);
        socket.connect(endpoint(address));
    }

    void listen(InetSocketAddress address) {
        socket.setIPv6(address.getAddress() instanceof Inet6Address);
        socket.bind(endpoint(address));
    }

    /** Becomes readable when {@link #receive} may have something new, but not again until it has returned null. */
    SelectableChannel signal() {
        return socket.getFD();
    }

    /** For any thread. */
    Peer peer() {
        return peer;
    }

    /** Roughly what waits in ZeroMQ's queue. For any thread. */
    long queuedBytes() {
        return Math.max(0, queuedBytes.get());
    }

    /** The next message, or null if none waits. */
    @Nullable
    Batch receive() {
        byte[] first = socket.recv(ZMQ.DONTWAIT);
        if (first == null) {
            // Handshakes are allocated for too, and never received.
            queuedBytes.set(0);
            return null;
        }
        List<byte[]> frames = new ArrayList<>(List.of(first));
        while (socket.hasReceiveMore()) {
            frames.add(socket.recv(ZMQ.DONTWAIT));
        }
        for (byte[] frame : frames) {
            queuedBytes.addAndGet(-frame.length);
        }
        return Batch.ofFrames(frames);
    }

    @Override
    public void close() {
        socket.close();
    }

    private synchronized void observe(zmq.ZMQ.Event event) {
        Peer was = peer;
        int connections = was.connections();
        if (event.event == ZMQ.EVENT_CONNECTED || event.event == ZMQ.EVENT_ACCEPTED) {
            connections++;
        } else if (event.event == ZMQ.EVENT_DISCONNECTED) {
            connections--;
        }
        boolean greeting = event.event == ZMQ.EVENT_HANDSHAKE_PROTOCOL && ZMTP_3.equals(event.arg);
        peer = new Peer(
                connections,
                was.greetings() + (greeting ? 1 : 0),
                greeting || (was.greeted() && connections > 0),
                greeting ? System.nanoTime() : was.greetedAtNanos(),
                was.lost() || event.event == ZMQ.EVENT_DISCONNECTED,
                was.refused() || event.event == ZMQ.EVENT_CLOSED);
        if (greeting || event.event == ZMQ.EVENT_DISCONNECTED || event.event == ZMQ.EVENT_CLOSED) {
            onChange.run();
        }
    }

    private static String endpoint(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return "tcp://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
