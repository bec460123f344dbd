package io.warmpath.server;

import com.google.common.util.concurrent.Uninterruptibles;
import io.prometheus.client.CollectorRegistry;
import io.warmpath.fleet.Fleet;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.router.FleetRouter;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.engine.EngineClient;
import io.warmpath.server.engine.EngineTokenizer;
import io.warmpath.server.engine.FleetMonitor;
import io.warmpath.server.engine.TokenSources;
import io.warmpath.server.engine.hub.ModelHub;
import io.warmpath.server.extproc.ByteBudget;
import io.warmpath.server.extproc.GrpcListeners;
import io.warmpath.server.extproc.ProcessorContext;
import io.warmpath.server.extproc.ProcessorService;
import io.warmpath.server.observe.QueueMetrics;
import io.warmpath.server.observe.RequestMetrics;
import io.warmpath.server.observe.StateMetrics;
import io.warmpath.server.observe.StatusListener;
import io.warmpath.server.runtime.SystemScheduler;
import io.warmpath.server.runtime.Threads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.SplittableRandom;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running service: the router, what feeds it, and the ports that serve it. */
public final class WarmpathServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WarmpathServer.class);

    /** One slow worker or hub must not keep the others from being routed to. */
    private static final Duration LONGEST_START = Duration.ofSeconds(10);

    private static final long SETTLE_POLL_MILLIS = 20;
    private static final int MAX_QUEUED_TASKS = 4096;

    private final Deque<Runnable> stops = new ArrayDeque<>();
    private final CountDownLatch settled = new CountDownLatch(1);
    private final ServerConfig config;
    private final FleetRouter router;
    private final GrpcListeners grpc;
    private final StatusListener status;
    private volatile boolean closing;

    /**
     * Starts listening. Readiness follows once the workers are known.
     *
     * @throws InvalidSettingException if a file that the configuration names cannot be used
     */
    public static WarmpathServer start(ServerConfig config) throws IOException {
        return new WarmpathServer(config);
    }

    private WarmpathServer(ServerConfig config) throws IOException {
        this.config = config;
        config.warnings().forEach(LOG::warn);
        try {
            SecureRandom secrets = new SecureRandom();
            SegmentCache segments = new SegmentCache(config.limits().segmentCacheBytes(), secrets);
            TokenSources tokens = new TokenSources(new ModelHub(System.getenv()), segments);
            stops.push(tokens::close);
            CompletableFuture<Void> namedFiles = tokens.loadNamedFiles(config);

            EngineClient client = new EngineClient(System.getenv());
            stops.push(client::close);
            Fleet fleet = new Fleet(secrets, System::nanoTime);
            FleetMonitor monitor = new FleetMonitor(config, fleet, client, tokens);
            stops.push(monitor::close);

            CollectorRegistry registry = new CollectorRegistry();
            ByteBudget budget = new ByteBudget(config.limits().heldBytes());
            router = router(fleet, client, new QueueMetrics(registry));
            ProcessorService processor = new ProcessorService(new ProcessorContext(
                    router,
                    budget,
                    config.limits().maxBodyBytes(),
                    config.decisionHeaders(),
                    config.routing().affinity().sessionHeader(),
                    config.routing().admission().isOn(),
                    config.rejectStatus(),
                    new RequestMetrics(registry)));
            registry.register(new StateMetrics(monitor::watched, budget::held, processor::openStreams, segments));
            status = new StatusListener(
                    new InetSocketAddress(
                            config.server().bind(), config.server().metricsPort()),
                    registry,
                    () -> settled.getCount() == 0 && !closing);
            stops.push(status::close);
            grpc = new GrpcListeners(processor, config.server());
            stops.push(this::drain);

            TokenSources.await(namedFiles);
            Threads.named("start").newThread(() -> becomeReady(monitor)).start();
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    private FleetRouter router(Fleet fleet, EngineClient client, QueueMetrics meters) {
        SystemScheduler scheduler = new SystemScheduler();
        stops.push(scheduler::close);
        // At least two, so that one huge prompt does not hold up the rest.
        int threads = Math.max(2, Runtime.getRuntime().availableProcessors());
        ExecutorService heavyWork = new ThreadPoolExecutor(
                threads,
                threads,
                0,
                TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(MAX_QUEUED_TASKS),
                Threads.named("route"));
        stops.push(heavyWork::shutdownNow);
        return new FleetRouter(
                fleet,
                config.routing(),
                scheduler,
                heavyWork,
                new EngineTokenizer(client),
                meters,
                new SplittableRandom());
    }

    private void becomeReady(FleetMonitor monitor) {
        long deadline = System.nanoTime() + LONGEST_START.toNanos();
        while (!closing && !monitor.hasSettled() && System.nanoTime() - deadline < 0) {
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(SETTLE_POLL_MILLIS));
        }
        synchronized (this) {
            if (!closing) {
                grpc.setReady(true);
                settled.countDown();
                LOG.info(
                        "Ready: ext_proc on {}, health on {}, metrics on http://{}/metrics",
                        Addresses.text(extProcAddress()),
                        Addresses.text(healthAddress()),
                        Addresses.text(metricsAddress()));
            }
        }
    }

    /** Returns whether the server became ready in time. */
    public boolean awaitReady(Duration patience) throws InterruptedException {
        return settled.await(patience.toMillis(), TimeUnit.MILLISECONDS);
    }

    public InetSocketAddress extProcAddress() {
        return grpc.extProcAddress();
    }

    public InetSocketAddress healthAddress() {
        return grpc.healthAddress();
    }

    public InetSocketAddress metricsAddress() {
        return status.address();
    }

    private void drain() {
        try {
            grpc.drain(config.server().drain(), router::stopQueueing);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Drains the streams that need us, then stops everything. Safe to repeat. */
    @Override
    public synchronized void close() {
        closing = true;
        while (!stops.isEmpty()) {
            stops.pop().run();
        }
    }
}
