package io.warmpath.server.engine;

import com.fasterxml.jackson.databind.JsonNode;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.ServerInfo;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.EngineHits;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.log.FaultLog;
import io.warmpath.server.config.Addresses;
import io.warmpath.server.config.WorkerConfig;
import java.io.IOException;
import java.time.Duration;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls one engine server and keeps its workers up to date. Thread-safe.
 *
 * <p>Each page has at most one call open. A call that times out changes nothing, so what was known goes stale by
 * itself: the silence may be our own fault.
 */
final class WorkerMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(WorkerMonitor.class);
    private static final int TICKS_PER_MODEL_LIST = 2;
    private static final int TICKS_PER_RETRY = 10;

    private interface Reader {
        void read(EngineClient.Answer answer) throws IOException;
    }

    private enum Page {
        HEALTH("/health", "Healthy workers are chosen first meanwhile"),
        MODELS("/v1/models", "Its models are not known meanwhile"),
        METRICS("/metrics", "Its cache size and other senders' load are not known meanwhile");

        final String path;
        final String consequence;

        Page(String path, String consequence) {
            this.path = path;
            this.consequence = consequence;
        }
    }

    private final MonitorContext shared;
    private final Fleet fleet;
    private final WorkerConfig server;
    private final String address;
    private final Ranks ranks;
    private final Set<Page> open = EnumSet.noneOf(Page.class);
    private final Set<Page> tried = EnumSet.noneOf(Page.class);
    private final Set<Page> failing = EnumSet.noneOf(Page.class);

    private long ticks;
    private EngineMetrics metrics = EngineMetrics.NONE;
    private volatile @Nullable ModelList models;
    private boolean closed;
    private long listedAtNanos;
    private double startSeconds;
    private boolean wasDown;
    private boolean asleep;
    private boolean loadsAdapters;
    private volatile boolean allowsAnyOrigin = true;
    private boolean loadsTokenizer;
    private String announced = "";
    private Set<Integer> ranksInMetrics = Set.of();
    private ServerInfo info = ServerInfo.NONE;
    private @Nullable CompletableFuture<ServerInfo> asking;
    private @Nullable CompletableFuture<Boolean> tokenizes;
    private boolean wasAsked;
    private boolean lacksOwnHealthPage;

    WorkerMonitor(MonitorContext shared, Fleet fleet, WorkerConfig server) {
        this.fleet = fleet;
        this.shared = shared;
        this.server = server;
        this.address = Addresses.text(server.address());
        this.ranks = new Ranks(server, fleet, shared.events());
    }

    synchronized void setDraining(boolean draining) {
        ranks.setDraining(draining);
    }

    synchronized void close() {
        closed = true;
        ranks.leave();
    }

    Map<String, JsonNode> modelCards() {
        ModelList served = models;
        return served == null ? Map.of() : served.cards();
    }

    boolean allowsAnyOrigin() {
        return allowsAnyOrigin;
    }

    List<Ranks.Rank> ranks() {
        return ranks.current();
    }

    synchronized void tick() {
        // Some engines generate for /health, so the first check waits a moment to learn which this is.
        if (ticks > 0) {
            poll(Page.HEALTH, this::readHealth);
        }
        if (ticks % TICKS_PER_RETRY == 0) {
            asking = asking != null && asking.isCompletedExceptionally() ? null : asking;
            tokenizes = tokenizes != null && !tokenizes.getNow(true) ? null : tokenizes;
        }
        if (ticks++ % TICKS_PER_MODEL_LIST == 0 || failing.contains(Page.MODELS)) {
            poll(Page.MODELS, this::readModels);
        }
        Map<Worker, Long> endedBefore = new HashMap<>();
        ranks().forEach(rank ->
                endedBefore.put(rank.worker(), rank.worker().load().endedRequests()));
        poll(Page.METRICS, answer -> readMetrics(EngineMetrics.parse(answer.okBody()), endedBefore));
        publish();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // finish handles every outcome
    private void poll(Page page, Reader reader) {
        if (open.add(page)) {
            shared.client()
                    .get(address, pathOf(page))
                    .whenComplete((answer, failure) -> finish(page, reader, answer, failure));
        }
    }

    private String pathOf(Page page) {
        return page == Page.HEALTH && !lacksOwnHealthPage ? engine().healthPath() : page.path;
    }

    private EngineAdapter engine() {
        ModelList served = models;
        return served == null
                ? (metrics.ranks().isEmpty() ? Engines.DEFAULT : metrics.engine())
                : served.identifiedBy(metrics).engine();
    }

    private synchronized void finish(
            Page page, Reader reader, EngineClient.@Nullable Answer answer, @Nullable Throwable failure) {
        if (closed) {
            return;
        }
        open.remove(page);
        if (page == Page.HEALTH
                && answer != null
                && answer.status() == 404
                && !pathOf(page).equals(page.path)) {
            lacksOwnHealthPage = true;
            poll(page, reader);
            return;
        }
        tried.add(page);
        try {
            if (answer != null) {
                reader.read(answer);
                if (failing.remove(page)) {
                    LOG.info(
                            "Worker {} {}",
                            address,
                            page == Page.HEALTH ? "is healthy" : "answers at " + page.path + " again");
                }
            } else if (failure != null && page == Page.HEALTH) {
                if (EngineClient.wasRefused(failure)) {
                    wasDown = true;
                    reportHealth(Health.FAILING);
                }
                warnOnce(page, failure);
            } else if (failure != null && !EngineClient.wasRefused(failure)) {
                warnOnce(page, failure); // a server that is not there has been logged for its health
            }
            publish();
        } catch (IOException e) {
            warnOnce(page, e);
            if (page == Page.METRICS) {
                asleep = false; // or we would never see it wake
            }
        } catch (RuntimeException e) {
            FaultLog.report(LOG, "Reading " + page.path + " of worker " + address + " failed", e);
        }
        if (page == Page.MODELS && !tried.contains(Page.HEALTH)) {
            poll(Page.HEALTH, this::readHealth);
        }
    }

    private void warnOnce(Page page, Throwable failure) {
        if (failing.add(page)) {
            String cause = LogText.of(EngineClient.describe(failure));
            LOG.warn("Worker {} fails at {}: {}. {}.", address, pathOf(page), cause, page.consequence);
        }
    }

    /** A server that has no such page, or wants a key for it, is still alive. */
    private void readHealth(EngineClient.Answer answer) throws IOException {
        if (answer.status() >= 500) {
            reportHealth(Health.UNWELL);
            throw new IOException("it answered with status " + answer.status());
        }
        noticeRestart(wasDown);
        reportHealth(Health.HEALTHY);
    }

    private void reportHealth(Health health) {
        ranks().forEach(rank -> rank.worker().reportHealth(asleep ? Health.FAILING : health, System.nanoTime()));
    }

    private void readModels(EngineClient.Answer answer) throws IOException {
        ModelList listed = ModelList.of(answer);
        models = listed;
        loadsAdapters |= !listed.adapters().isEmpty();
        allowsAnyOrigin = answer.allowsAnyOrigin();
        listedAtNanos = System.nanoTime();
    }

    private void readMetrics(EngineMetrics latest, Map<Worker, Long> endedBefore) {
        noticeRestart(
                wasDown || (startSeconds > 0 && latest.startSeconds() > 0 && latest.startSeconds() != startSeconds));
        startSeconds = latest.startSeconds();
        metrics = latest;
        loadsAdapters |= latest.adapters().slots() > 0;
        if (asleep != latest.asleep()) {
            asleep = latest.asleep();
            LOG.info(asleep ? "Worker {} is asleep, and is not chosen meanwhile" : "Worker {} is awake", address);
            reportHealth(Health.UNKNOWN);
        }
        if (!latest.ranks().isEmpty()) {
            ranksInMetrics = latest.ranks().keySet();
            layOutRanks();
        }
        for (Ranks.Rank rank : ranks()) {
            rank.worker().reportCacheFeatures(latest.features());
            rank.worker()
                    .engineHits()
                    .scraped(
                            latest.hits().getOrDefault(rank.layout().label(), EngineHits.Reading.NONE),
                            rank.worker().blocks().hasOffloaded());
            rank.worker()
                    .adapters()
                    .reported(latest.adapters().running(), latest.adapters().slots());
            rank.worker()
                    .load()
                    .scrapedPinned(figuresOf(rank).usage() * rank.worker().capacityTokens(), System.nanoTime());
            EngineMetrics.Rank figures = figuresOf(rank);
            rank.worker()
                    .batchLimit()
                    .scraped(
                            figures.running(),
                            figures.waiting(),
                            figures.usage(),
                            rank.worker().load().snapshot(System.nanoTime()));
            Long ended = endedBefore.get(rank.worker());
            if (ended != null) {
                rank.worker().load().scraped(figuresOf(rank).requests(), ended, System.nanoTime());
            }
        }
    }

    private void layOutRanks() {
        Health health = ranks().get(0).worker().health(System.nanoTime());
        if (ranks.become(RankLayout.of(server, engine(), info, ranksInMetrics), false)) {
            reportHealth(health);
        }
    }

    /** False while the first answer is awaited. */
    @SuppressWarnings("FutureReturnValueIgnored") // a failed question is asked again by a later tick
    private boolean askOnce(EngineAdapter engine) {
        if (asking == null && tried.contains(Page.METRICS)) {
            asking = ServerInfoReader.ask(shared.client(), address, engine);
            asking.whenCompleteAsync((told, failure) -> learn(told), shared.timer());
        }
        return wasAsked;
    }

    private synchronized void learn(@Nullable ServerInfo told) {
        wasAsked = true;
        info = told != null ? told : info;
        if (!closed) {
            FaultLog.supervise(LOG, "Following a worker's setup failed", () -> {
                layOutRanks();
                publish();
            });
        }
    }

    private void noticeRestart(boolean restarted) {
        wasDown = false;
        if (!restarted || models == null) {
            return;
        }
        LOG.info("Worker {} has restarted, so its cache is empty", address);
        // The other sign of this restart must not count it again.
        startSeconds = 0;
        asking = null;
        tokenizes = null;
        lacksOwnHealthPage = false;
        for (Ranks.Rank rank : ranks()) {
            rank.worker().restarted();
            if (rank.events() != null) {
                rank.events().restarted();
            }
        }
    }

    private EngineMetrics.Rank figuresOf(Ranks.Rank rank) {
        SortedMap<Integer, EngineMetrics.Rank> all = metrics.ranks();
        EngineMetrics.Rank first = all.isEmpty()
                ? EngineMetrics.Rank.UNREPORTED
                : all.getOrDefault(all.firstKey(), EngineMetrics.Rank.UNREPORTED);
        // A rank on another node has a cache like the first's, and a load that we cannot see.
        return all.getOrDefault(
                rank.layout().label(), new EngineMetrics.Rank(0, 0, 0, first.blockSize(), first.capacityTokens()));
    }

    /** Tells the fleet what is known now. */
    private void publish() {
        ModelList listed = models;
        if (listed == null) {
            publishDeclaredModels();
            return;
        }
        ModelList served = listed.identifiedBy(metrics);
        CompletableFuture<TokenSource> loading =
                askOnce(served.engine()) ? tokenSource(served) : new CompletableFuture<>();
        loadsTokenizer = !loading.isDone();
        TokenSource tokens = loading.getNow(new TokenSource.Missing());
        for (Ranks.Rank rank : ranks()) {
            EngineMetrics.Rank figures = figuresOf(rank);
            WorkerProfile profile = new WorkerProfile(
                    served.engine().configuredAs(info),
                    served.names(),
                    served.adapters(),
                    tokens,
                    figures.blockSize(),
                    figures.capacityTokens(),
                    rank.events() != null && rank.events().connected(),
                    served.contextTokens(),
                    loadsAdapters);
            rank.worker().reportDisaggregation(info.disaggregation());
            fleet.describe(rank.worker(), profile, listedAtNanos);
        }
        announce(LogText.of(String.join(", ", served.names())));
    }

    /** Ours, or else the worker's, or else none. */
    private CompletableFuture<TokenSource> tokenSource(ModelList served) {
        CompletableFuture<TokenSource> ours =
                shared.tokens().sourceFor(shared.config().get().modelOf(server.model(), served.names()), served, info);
        if (ours.isCompletedExceptionally() && tokenizes == null) {
            tokenizes = new TokenProbe(address, served, shared.client()).workerTokenizes();
        }
        if (tokenizes == null || (ours.isDone() && !ours.isCompletedExceptionally())) {
            return ours.exceptionally(failure -> new TokenSource.Missing());
        }
        return tokenizes.thenApply(
                does -> does ? new TokenSource.Remote(served.names().get(0)) : new TokenSource.Missing());
    }

    /** Until a worker lists its models, the configuration's word keeps other models' requests away from it. */
    private void publishDeclaredModels() {
        if (!server.models().isEmpty()) {
            WorkerProfile declared = new WorkerProfile(
                    Engines.DEFAULT, server.models(), Set.of(), new TokenSource.Missing(), 0, 0, false);
            // As an old list, which is no ground for refusing any other name.
            long longAgo = System.nanoTime() - Duration.ofDays(1).toNanos();
            ranks().forEach(rank -> fleet.describe(rank.worker(), declared, longAgo));
        }
    }

    private void announce(String names) {
        if (!names.equals(announced)) {
            announced = names;
            LOG.info("Worker {} serves {}", address, names);
        }
    }

    /** Whether all that can be learned at start-up has been, or has failed. */
    synchronized boolean hasSettled() {
        publish();
        return tried.size() == Page.values().length && !loadsTokenizer && !isReplaying();
    }

    boolean isReplaying() {
        return ranks().stream()
                .map(Ranks.Rank::events)
                .anyMatch(events -> events != null && events.connected() && !events.caughtUp());
    }
}
