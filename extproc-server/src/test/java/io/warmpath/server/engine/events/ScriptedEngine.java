package io.warmpath.server.engine.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.zeromq.SocketType;
import org.zeromq.ZContext;
import org.zeromq.ZMQ;

/** An engine's two sockets on loopback, publishing what a test tells it to. */
final class ScriptedEngine implements AutoCloseable {
    private static final AtomicInteger CLOCK = new AtomicInteger();

    private final ZContext context = new ZContext();
    private final List<byte[]> history = new CopyOnWriteArrayList<>();
    private final ZMQ.Socket publisher = socket(SocketType.XPUB);
    private final Thread replayer;
    private volatile boolean closed;

    /** Like a real one, its replay socket drops what does not fit in a queue of 1,000 messages. */
    ScriptedEngine(InetSocketAddress replay) {
        ZMQ.Socket router = socket(SocketType.ROUTER);
        router.setReceiveTimeOut(20);
        router.bind(endpoint(replay));
        replayer = new Thread(() -> serveReplays(router));
        replayer.start();
    }

    static InetSocketAddress freeAddress() {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return new InetSocketAddress(InetAddress.getLoopbackAddress(), socket.getLocalPort());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void bind(InetSocketAddress address) {
        publisher.bind(endpoint(address));
    }

    void dial(InetSocketAddress address) {
        publisher.connect(endpoint(address));
    }

    void awaitSubscribers(int count) {
        publisher.setXpubVerbose(true);
        publisher.setReceiveTimeOut(20_000);
        for (int seen = 0; seen < count; ) {
            seen += Objects.requireNonNull(publisher.recv(), "no subscriber came")[0];
        }
    }

    /** Numbers a batch and keeps it for replay, but does not send it. */
    void lose(Object... events) {
        history.add(Payloads.batch(CLOCK.incrementAndGet(), events));
    }

    void publish(Object... events) {
        lose(events);
        sendFrames("kv".getBytes(UTF_8), sequence(history.size() - 1), history.get(history.size() - 1));
    }

    void sendFrames(byte[]... frames) {
        send(publisher, frames);
    }

    @Override
    public void close() throws InterruptedException {
        closed = true;
        replayer.join();
        context.close();
    }

    private void serveReplays(ZMQ.Socket router) {
        byte[] empty = {};
        while (!closed) {
            byte[] client = router.recv();
            if (client != null) {
                router.recv();
                long from = ByteBuffer.wrap(router.recv()).getLong();
                for (long n = from; n < history.size() && n - from < 1000; n++) {
                    send(router, client, empty, sequence(n), history.get((int) n));
                }
                if (history.size() - from < 1000) {
                    send(router, client, empty, sequence(-1), empty);
                }
            }
        }
    }

    private ZMQ.Socket socket(SocketType type) {
        ZMQ.Socket socket = context.createSocket(type);
        socket.setHandshakeIvl(500);
        socket.setSndHWM(0);
        return socket;
    }

    private static void send(ZMQ.Socket socket, byte[]... frames) {
        for (int i = 0; i < frames.length; i++) {
            socket.send(frames[i], i < frames.length - 1 ? ZMQ.SNDMORE : 0);
        }
    }

    private static byte[] sequence(long number) {
        return ByteBuffer.allocate(Long.BYTES).putLong(number).array();
    }

    private static String endpoint(InetSocketAddress address) {
        return "tcp://127.0.0.1:" + address.getPort();
    }
}
