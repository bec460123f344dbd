package io.warmpath.simulation.worker;

import com.sun.net.httpserver.HttpServer;
import io.warmpath.simulation.engine.EngineStats;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A vLLM look-alike: the engine model behind vLLM's HTTP API, metrics and KV events. Thread-safe.
 *
 * <p>It notices that a client has left only when a write fails, so a request is cancelled in mid-stream but not while it
 * waits. Of a batch of prompts, it runs the first.
 */
public final class SimulatedWorker implements AutoCloseable {
    /** The response header that holds {@link #name}. */
    public static final String NAME_HEADER = "x-simulated-worker";

    /** Past this, further connections are dropped. */
    private static final int MAX_OPEN_REQUESTS = 4096;

    static {
        // The JDK's server has no other way to turn off Nagle's algorithm, which would hold tokens back by 40 ms.
        System.setProperty("sun.net.httpserver.nodelay", "true");
    }

    private final EventPublisher events;
    private final HttpServer server;
    private final RealTimeEngine engine;
    private final ExecutorService requests = new ThreadPoolExecutor(
            0,
            MAX_OPEN_REQUESTS,
            1,
            TimeUnit.MINUTES,
            new SynchronousQueue<>(),
            body -> WorkerThreads.create("request", body));
    private final AtomicBoolean open = new AtomicBoolean(true);

    private SimulatedWorker(WorkerOptions options, EventPublisher events, HttpServer server) {
        this.events = events;
        this.server = server;
        this.engine = new RealTimeEngine(options.engine(), events::publish);
        server.createContext("/", new Endpoints(name(), options, engine));
        server.setExecutor(requests);
        server.start();
    }

    public static SimulatedWorker start(WorkerOptions options) throws IOException {
        EventPublisher events = new EventPublisher(options);
        try {
            return new SimulatedWorker(options, events, HttpServer.create(options.address(), MAX_OPEN_REQUESTS));
        } catch (IOException e) {
            events.close();
            throw new IOException("cannot serve on " + options.address() + ": " + e.getMessage(), e);
        }
    }

    public InetSocketAddress address() {
        return server.getAddress();
    }

    /** Its address, as {@code host:port}. */
    public String name() {
        return address().getAddress().getHostAddress() + ":" + address().getPort();
    }

    public int eventPort() {
        return events.eventPort();
    }

    public int replayPort() {
        return events.replayPort();
    }

    public long cachedBlocks() {
        return engine.cachedBlocks();
    }

    public EngineStats stats() {
        return engine.stats();
    }

    /** Stops at once, as a crash would: open responses are cut, and subscribers are told nothing. */
    @Override
    public void close() {
        if (open.getAndSet(false)) {
            server.stop(0);
            requests.shutdownNow();
            engine.close();
            events.close();
        }
    }
}
