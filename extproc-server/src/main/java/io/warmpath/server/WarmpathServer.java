package io.warmpath.server;

import io.prometheus.client.CollectorRegistry;
import io.warmpath.index.MemoryBudget;
import io.warmpath.log.FaultLog;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.tokenizer.IdleThreads;
import io.warmpath.prompt.tokenizer.SegmentCache;
import io.warmpath.router.RouterBuilder;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.RecordConfig;
import io.warmpath.server.config.ReplicaConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.config.TlsFiles;
import io.warmpath.server.engine.EngineClient;
import io.warmpath.server.engine.EngineTokenizer;
import io.warmpath.server.engine.MonitorContext;
import io.warmpath.server.engine.ResponseProbe;
import io.warmpath.server.engine.TokenSources;
import io.warmpath.server.engine.hub.ModelHub;
import io.warmpath.server.extproc.BodyGate;
import io.warmpath.server.extproc.ByteBudget;
import io.warmpath.server.extproc.GrpcListeners;
import io.warmpath.server.extproc.ProcessorContext;
import io.warmpath.server.extproc.ProcessorService;
import io.warmpath.server.extproc.ResetReports;
import io.warmpath.server.observe.Logs;
import io.warmpath.server.observe.Observer;
import io.warmpath.server.observe.StateMetrics;
import io.warmpath.server.pools.Pools;
import io.warmpath.server.pools.WorkerPool;
import io.warmpath.server.recording.Recorder;
import io.warmpath.server.replicas.ReplicaLink;
import io.warmpath.server.runtime.Threads;
import io.warmpath.server.security.Secret;
import io.warmpath.server.security.Tls;
import io.warmpath.server.status.Explanations;
import io.warmpath.server.status.ServerState;
import io.warmpath.server.status.StatusAccess;
import io.warmpath.server.status.StatusListener;
import io.warmpath.server.status.StatusPage;
import io.warmpath.time.SystemTime;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The running service: the routers, what feeds them, and the ports that serve them. */
public final class WarmpathServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WarmpathServer.class);
    private static final long HEAP_BYTES_PER_THREAD = 192 << 20;
    /** The largest body that has threads kept for it. Reading one takes about a millisecond. */
    private static final int SMALL_BODY_BYTES = 64 << 10;

    private static final int MAX_QUEUED_TASKS = 4096;
    private static final long SWEEP_MINUTES = 5;

    private final Deque<Runnable> stops = new ArrayDeque<>();
    private final CountDownLatch settled = new CountDownLatch(1);
    private final Map<String, String> environment = System.getenv();
    private final Secret secret = new Secret(environment);
    private final CollectorRegistry registry = new CollectorRegistry();
    private final AtomicReference<ServerConfig> inForce;
    private final Pools pools;
    private final GrpcListeners grpc;
    private final StatusListener status;
    private volatile boolean closing;
    private volatile @Nullable String refusedConfig;

    /**
     * Starts listening. Readiness follows once the workers are known.
     *
     * @param reader gives the configuration, and is asked again whenever its files change
     * @throws InvalidSettingException if the configuration, or a file that it names, cannot be used
     */
    public static WarmpathServer start(Supplier<ServerConfig> reader) throws IOException {
        return new WarmpathServer(reader, reader.get());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the tasks are supervised
    private WarmpathServer(Supplier<ServerConfig> reader, ServerConfig config) throws IOException {
        inForce = new AtomicReference<>(config);
        Logs.use(config.observe().logFormat());
        config.warnings().forEach(LOG::warn);
        try {
            secret.check(config);
            Pools.check(config);
            long halfOfCache = config.limits().segmentCacheBytes() / 2;
            ThreadPoolExecutor large = threads("route");
            // One thread stays free for the next request, and so one core for the event loops.
            IdleThreads idle = new IdleThreads(large, () -> large.getCorePoolSize() - 1 - large.getActiveCount());
            SegmentCache segments = new SegmentCache(halfOfCache, new SecureRandom(), idle);
            RecentConversations conversations = new RecentConversations(halfOfCache, new SecureRandom());
            TokenSources tokens = new TokenSources(new ModelHub(environment), segments);
            stops.push(tokens::close);
            CompletableFuture<Void> namedFiles = tokens.loadNamedFiles(config);
            EngineClient client = new EngineClient(environment, clientTls(config.workerTls()));
            stops.push(client::close);
            MonitorContext engines = MonitorContext.open(this::config, client, tokens);
            stops.push(engines::close);
            Observer observer = new Observer(this::config, registry);
            stops.push(observer::close);
            ReplicaLink replicas = replicas(config.replicas());
            SystemTime time = new SystemTime(Threads.named("timer"));
            stops.push(time::close);
            pools = new Pools(engines, routers(large, client, conversations, observer, replicas, time));
            stops.push(pools::close);
            pools.apply(config);
            engines.timer()
                    .scheduleWithFixedDelay(
                            () -> FaultLog.supervise(LOG, "Dropping old series failed", () -> observer.sweep(models())),
                            SWEEP_MINUTES,
                            SWEEP_MINUTES,
                            TimeUnit.MINUTES);
            engines.timer()
                    .scheduleWithFixedDelay(
                            () -> FaultLog.supervise(
                                    LOG,
                                    "Counting the engines' hits failed",
                                    () -> observer.gain()
                                            .readEngines(pools.all().stream()
                                                    .flatMap(pool -> pool.router().fleet().workers().stream()))),
                            1,
                            1,
                            TimeUnit.SECONDS);
            Recorder recorder = recorder(config.observe().recording(), observer);

            ByteBudget budget = new ByteBudget(config.limits().heldBytes());
            // Its queue is bounded by the budget, since each task holds a body.
            ExecutorService scanner = Executors.newSingleThreadExecutor(Threads.named("scan"));
            stops.push(scanner::shutdownNow);
            ProcessorService processor = new ProcessorService(new ProcessorContext(
                    this::config,
                    pools::named,
                    secret,
                    client,
                    budget,
                    new BodyGate(time, config.limits().heldBytes()),
                    scanner,
                    config.limits().maxBodyBytes(),
                    observer,
                    recorder));
            registry.register(new StateMetrics(
                    pools, observer, replicas, budget::held, processor::openStreams, segments, conversations));
            ServerState state = new ServerState(
                    this::config, pools, observer, this::phase, () -> refusedConfig, replicas, recorder);
            status = new StatusListener(
                    new InetSocketAddress(
                            config.server().bind(), config.server().metricsPort()),
                    new StatusListener.Pages(
                            registry,
                            () -> phase() == ServerState.Phase.SERVING,
                            new StatusAccess(environment),
                            new StatusPage(state),
                            new Explanations(state, secret)));
            stops.push(status::close);
            grpc = new GrpcListeners(
                    processor,
                    new ResetReports((address, requestId) -> {
                        pools.reportReset(address);
                        // A search of all recent requests would hold up the event loop.
                        engines.timer().execute(() -> observer.recent().brokenOff(requestId, address));
                    }),
                    config.server(),
                    tls(config.server().tls()));
            stops.push(() -> drain(config.server().drain()));

            TokenSources.await(namedFiles);
            stops.push(
                    new Reloader(
                            inForce,
                            reader,
                            next -> check(next, tokens),
                            pools,
                            registry,
                            refusal -> refusedConfig = refusal)::close);
            Thread starting = Threads.named("start").newThread(() -> becomeReady(replicas));
            stops.push(starting::interrupt);
            starting.start();
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    private ServerConfig config() {
        return Objects.requireNonNull(inForce.get());
    }

    private ServerState.Phase phase() {
        if (closing) {
            return ServerState.Phase.DRAINING;
        }
        return settled.getCount() == 0 ? ServerState.Phase.SERVING : ServerState.Phase.STARTING;
    }

    private @Nullable Recorder recorder(@Nullable RecordConfig settings, Observer observer) {
        if (settings == null) {
            return null;
        }
        Recorder recorder = new Recorder(settings, this::config, pools, observer, secret, registry);
        stops.push(recorder::close);
        return recorder;
    }

    private void check(ServerConfig config, TokenSources tokens) {
        secret.check(config);
        Pools.check(config);
        TokenSources.await(tokens.loadNamedFiles(config));
    }

    private Set<String> models() {
        Set<String> models = new HashSet<>(config().models().keySet());
        pools.all().forEach(pool -> models.addAll(pool.router().fleet().models()));
        return models;
    }

    private @Nullable Tls tls(@Nullable TlsFiles files) {
        if (files == null) {
            return null;
        }
        Tls tls = new Tls(files);
        stops.push(tls::close);
        return tls;
    }

    private @Nullable SSLContext clientTls(@Nullable TlsFiles files) {
        Tls tls = tls(files);
        return tls == null ? null : tls.clientContext();
    }

    private @Nullable ReplicaLink replicas(@Nullable ReplicaConfig config) {
        if (config == null) {
            return null;
        }
        ReplicaLink link = new ReplicaLink(config, clientTls(config.tls()), secret, environment);
        stops.push(link::close);
        return link;
    }

    /**
     * At least two, so that one huge prompt does not hold up the rest. Each takes memory to tokenize, and a pod without a
     * CPU limit sees all of its node's cores.
     */
    static int threadCount(int processors, long maxHeapBytes) {
        return (int) Math.max(2, Math.min(processors, maxHeapBytes / HEAP_BYTES_PER_THREAD));
    }

    private ThreadPoolExecutor threads(String purpose) {
        Runtime runtime = Runtime.getRuntime();
        int threads = threadCount(runtime.availableProcessors(), runtime.maxMemory());
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                0,
                TimeUnit.SECONDS,
                new ArrayBlockingQueue<>(MAX_QUEUED_TASKS),
                Threads.named(purpose));
        stops.push(pool::shutdownNow);
        return pool;
    }

    private Pools.Routers routers(
            Executor large,
            EngineClient client,
            RecentConversations conversations,
            Observer observer,
            @Nullable ReplicaLink replicas,
            SystemTime time) {
        Executor small = threads("route-small");
        long indexBytes = config().limits().indexBytes();
        ResponseProbe probe = new ResponseProbe(client);
        EngineTokenizer tokenizer = new EngineTokenizer(client);

        return (pool, settings, poolCount) -> new RouterBuilder()
                .memory(new MemoryBudget(indexBytes / poolCount))
                .responseProbe(probe)
                .settings(settings)
                .time(time)
                .random(secret.blockSeeds(), new SplittableRandom())
                .executorBySize((bodyBytes, stages) -> (bodyBytes <= SMALL_BODY_BYTES ? small : large).execute(stages))
                .workerTokenizer(tokenizer)
                .conversations(conversations)
                .sessionMeters(observer.sessions())
                .warnings(LOG::warn)
                .observers(
                        observer.queues(),
                        observer.listener(pool, replicas == null ? null : event -> replicas.share(pool, event)))
                .build();
    }

    private void becomeReady(@Nullable ReplicaLink replicas) {
        try {
            Readiness.await(pools, replicas);
        } catch (InterruptedException closed) {
            return;
        }
        pools.all().forEach(WorkerPool::warnOfUndeclaredModels);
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

    private void drain(Duration patience) {
        try {
            grpc.drain(patience, pools::hasQueuedRequests, pools::stopQueueing);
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
