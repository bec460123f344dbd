package io.warmpath.simulation.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.warmpath.simulation.engine.CacheEvent;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.zeromq.SocketType;
import org.zeromq.ZMQ;
import org.zeromq.ZMQException;
import org.zeromq.ZMsg;
import zmq.ZError;

/**
 * Publishes numbered batches of KV events, and replays recent ones on request. Thread-safe: the publishing socket and
 * the history are guarded by this object, and the replay socket belongs to its own thread.
 */
final class EventPublisher implements AutoCloseable {
    private static final int HISTORY_BATCHES = 10_000;
    private static final int SEND_QUEUE_MESSAGES = 100_000;
    private static final byte[] TOPIC = "kv".getBytes(UTF_8);
    private static final byte[] EMPTY = {};
    private static final long END_OF_REPLAY = -1;

    private final ZMQ.Context context = newContext();
    private final ZMQ.Socket live = context.socket(SocketType.PUB);
    private final ZMQ.Socket replay = context.socket(SocketType.ROUTER);
    private final EventEncoding encoding;
    private final int eventPort;
    private final int replayPort;
    private final Deque<byte[]> history = new ArrayDeque<>();
    private long nextSequence;

    EventPublisher(WorkerOptions options) throws IOException {
        encoding = options.encoding();
        String host = options.address().getAddress().getHostAddress();
        try {
            eventPort = bind(live, host, options.eventPort());
            replayPort = bind(replay, host, options.replayPort());
        } catch (IOException e) {
            replay.close();
            close();
            throw e;
        }
        WorkerThreads.start("replay", this::serveReplays);
    }

    int eventPort() {
        return eventPort;
    }

    int replayPort() {
        return replayPort;
    }

    synchronized void publish(List<CacheEvent> events) {
        byte[] payload = encoding.encode(events, Instant.now());
        if (history.size() == HISTORY_BATCHES) {
            history.removeFirst();
        }
        history.addLast(payload);
        send(live, TOPIC, nextSequence++, payload);
    }

    /** Returns once both ports are free. Nothing may be published afterwards. */
    @Override
    public void close() {
        synchronized (this) {
            live.close();
        }
        context.term();
    }

    private void serveReplays() {
        try (replay) {
            while (true) {
                ZMsg request = ZMsg.recvMsg(replay);
                if (request == null) {
                    return;
                }
                byte[] start = request.getLast().getData();
                if (request.size() == 3 && start.length == Long.BYTES) {
                    replayTo(
                            request.getFirst().getData(), ByteBuffer.wrap(start).getLong());
                }
            }
        } catch (ZMQException e) {
            if (e.getErrorCode() != ZMQ.Error.ETERM.getCode()) {
                throw e;
            }
        }
    }

    /** Holds the lock throughout, since vLLM too stops publishing while it replays. */
    private synchronized void replayTo(byte[] client, long start) {
        long sequence = nextSequence - history.size();
        for (byte[] payload : history) {
            if (sequence >= start) {
                reply(client, TOPIC, sequence, payload);
            }
            sequence++;
        }
        reply(client, EMPTY, END_OF_REPLAY, EMPTY);
    }

    private void reply(byte[] client, byte[] topic, long sequence, byte[] payload) {
        replay.sendMore(client);
        replay.sendMore(EMPTY);
        send(replay, topic, sequence, payload);
    }

    private static void send(ZMQ.Socket socket, byte[] topic, long sequence, byte[] payload) {
        socket.sendMore(topic);
        socket.sendMore(ByteBuffer.allocate(Long.BYTES).putLong(sequence).array());
        socket.send(payload);
    }

    /** JeroMQ can signal a closing socket's mailbox after the socket has taken that last command and closed it. */
    private static ZMQ.Context newContext() {
        ZMQ.Context context = ZMQ.context(1);
        context.setNotificationExceptionHandler((thread, e) -> {
            if (!(e instanceof ZError.IOException && e.getCause() instanceof ClosedChannelException)) {
                thread.getUncaughtExceptionHandler().uncaughtException(thread, e);
            }
        });
        return context;
    }

    private static int bind(ZMQ.Socket socket, String host, int port) throws IOException {
        socket.setLinger(0);
        socket.setSndHWM(SEND_QUEUE_MESSAGES);
        try {
            socket.bind("tcp://" + host + ":" + (port == 0 ? "*" : port));
        } catch (ZMQException e) {
            throw new IOException("cannot bind KV events to " + host + ":" + port + ": " + e, e);
        }
        String bound = socket.getLastEndpoint();
        return Integer.parseInt(bound.substring(bound.lastIndexOf(':') + 1));
    }
}
