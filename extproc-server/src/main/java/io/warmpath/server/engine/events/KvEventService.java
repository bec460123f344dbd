package io.warmpath.server.engine.events;

import io.warmpath.index.events.WorkerBlocks;
import io.warmpath.settings.InvalidSettingException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.zeromq.ZMQ;
import org.zeromq.ZMQException;

/** Follows the KV events of any number of workers on three threads, two of them JeroMQ's. Thread-safe. */
public final class KvEventService implements AutoCloseable {
    private static final int MAX_SOCKETS = 1 << 15;
    private static final int MAX_CONCURRENT_REPLAYS = 16;

    private final Subscription.Shared shared;
    private boolean closed;

    public KvEventService() {
        ZMQ.Context context = ZmqConnection.newContext();
        context.setMaxSockets(MAX_SOCKETS);
        shared = new Subscription.Shared(
                context, new EventLoop(), new Semaphore(MAX_CONCURRENT_REPLAYS), ConcurrentHashMap.newKeySet());
    }

    /** Follows an engine that binds its event socket. Keeps dialling for as long as it is not there. */
    public synchronized EventStream subscribe(
            String workerName, InetSocketAddress events, @Nullable InetSocketAddress replay, WorkerBlocks blocks) {
        requireOpen();
        return start(new Subscription(shared, workerName, events, replay, blocks));
    }

    /**
     * Follows an engine that dials us. Nothing in a message says who sent it, so each worker needs its own address.
     *
     * @throws InvalidSettingException if the address cannot be bound
     */
    public synchronized EventStream accept(
            String workerName, InetSocketAddress listenOn, @Nullable InetSocketAddress replay, WorkerBlocks blocks) {
        requireOpen();
        Subscription subscription = new Subscription(shared, workerName, null, replay, blocks);
        try {
            subscription.listen(listenOn);
        } catch (ZMQException e) {
            throw new InvalidSettingException(
                    "cannot listen on %s:%d for the KV events of %s: the port is taken, or the address is not this host's"
                            .formatted(listenOn.getHostString(), listenOn.getPort(), workerName));
        }
        return start(subscription);
    }

    /** Closes every stream. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            List.copyOf(shared.open()).forEach(Subscription::close);
            shared.loop().close();
            shared.context().close();
        }
    }

    private EventStream start(Subscription subscription) {
        shared.open().add(subscription);
        subscription.wake();
        return subscription;
    }

    private void requireOpen() {
        if (closed) {
            throw new IllegalStateException("the KV event service is closed");
        }
    }
}
