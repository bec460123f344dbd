package io.warmpath.fleet;

import io.warmpath.api.Mode;
import io.warmpath.engine.CacheFeature;
import io.warmpath.engine.Disaggregation;
import io.warmpath.engine.KvTransfer;
import io.warmpath.index.events.HitRule;
import io.warmpath.index.events.WorkerBlocks;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** One worker's state. Thread-safe; what pollers report is visible to the next decision. */
public final class Worker {
    /** Evidence older than this neither chooses a worker nor refuses a request. */
    static final long FRESH_NANOS = Duration.ofSeconds(6).toNanos();

    private static final int DEFAULT_BLOCK_SIZE = 16;
    private static final long DEFAULT_CAPACITY_TOKENS = 256 * 1024;

    private static final AtomicLong INCARNATIONS = new AtomicLong();

    private record Observed<T>(T value, long atNanos) {}

    private final WorkerId id;
    private final Role role;
    private final int slot;
    private final WorkerBlocks blocks;
    private final WorkerLoad load = new WorkerLoad();
    private final LoadPrices loadPrices = new LoadPrices();
    private final TransferTime handoverTime = new TransferTime();
    private final TransferTime pullTime = new TransferTime();
    private final BatchLimit batchLimit = new BatchLimit();
    private final EngineHits engineHits = new EngineHits();
    private final LoadedAdapters adapters = new LoadedAdapters();
    private final OutlierDetector outlierDetector;
    private volatile long incarnation = INCARNATIONS.incrementAndGet();
    private volatile boolean draining;
    private volatile boolean polled = true;
    private volatile Set<CacheFeature> cacheFeatures = Set.of();
    private volatile Disaggregation disaggregation = Disaggregation.UNKNOWN;
    private volatile boolean tokensDisagree;
    private volatile boolean cacheDisagrees;
    private volatile @Nullable Observed<WorkerProfile> profile;
    private volatile @Nullable Observed<Health> health;

    Worker(WorkerId id, Role role, int slot, WorkerBlocks blocks) {
        this.id = id;
        this.outlierDetector = new OutlierDetector(id);
        this.role = role;
        this.slot = slot;
        this.blocks = blocks;
    }

    public WorkerId id() {
        return id;
    }

    public Role role() {
        return role;
    }

    /** A draining worker counts as failing, whatever it answers, and keeps its cache in case it returns. */
    public void setDraining(boolean draining) {
        this.draining = draining;
    }

    public boolean isDraining() {
        return draining;
    }

    /** Its number in the indexes. */
    public int slot() {
        return slot;
    }

    /** What its KV events say it holds. */
    public WorkerBlocks blocks() {
        return blocks;
    }

    public WorkerLoad load() {
        return load;
    }

    public LoadPrices loadPrices() {
        return loadPrices;
    }

    /** From a prefill worker. */
    public TransferTime handoverTime() {
        return handoverTime;
    }

    /** From a peer's CPU memory. */
    public TransferTime pullTime() {
        return pullTime;
    }

    public Disaggregation disaggregation() {
        return disaggregation;
    }

    public void reportDisaggregation(Disaggregation setup) {
        disaggregation = setup;
    }

    /** Whether it can serve a request only together with a worker of the other role. */
    public boolean needsOtherRole() {
        KvTransfer transfer = profile().engine().kvTransfer();
        return transfer != null
                && transfer.legsRunTogether()
                && disaggregation.mode() != Disaggregation.Mode.PREFILL_AND_DECODE;
    }

    public boolean has(CacheFeature feature) {
        return cacheFeatures.contains(feature) || (feature == CacheFeature.OFFLOADS && blocks.hasOffloaded());
    }

    /** A change sets the likeliest hit rule, which the self-check may correct. */
    public void reportCacheFeatures(Set<CacheFeature> features) {
        HitRule likeliest = likeliestRule(features);
        if (likeliest != likeliestRule(cacheFeatures)) {
            blocks.setHitRule(likeliest);
        }
        cacheFeatures = features;
    }

    private static HitRule likeliestRule(Set<CacheFeature> features) {
        if (features.contains(CacheFeature.HIDES_MAMBA)) {
            return HitRule.UP_TO_STORE_END;
        } else if (features.contains(CacheFeature.HIDES_WINDOWS)) {
            return HitRule.UP_TO_STORE_END_OR_BRANCH;
        }
        return features.contains(CacheFeature.SPECULATES) ? HitRule.ALL_BUT_LAST_BLOCK : HitRule.WHOLE_MATCH;
    }

    public BatchLimit batchLimit() {
        return batchLimit;
    }

    public EngineHits engineHits() {
        return engineHits;
    }

    public LoadedAdapters adapters() {
        return adapters;
    }

    public OutlierDetector outlierDetector() {
        return outlierDetector;
    }

    /** The self-check's conclusions, which decide the {@link #mode}. */
    public void setDisagreement(boolean onTokens, boolean onCache) {
        tokensDisagree = onTokens;
        cacheDisagrees = onCache;
    }

    public boolean failsSelfCheck() {
        return tokensDisagree || cacheDisagrees;
    }

    public WorkerProfile profile() {
        Observed<WorkerProfile> last = profile;
        return last == null ? WorkerProfile.UNKNOWN : last.value();
    }

    void describe(WorkerProfile latest, long nowNanos) {
        profile = new Observed<>(latest, nowNanos);
    }

    /** Whether we can be sure that it would serve no model beyond those in its profile. */
    boolean modelsAreKnown(long nowNanos) {
        Observed<WorkerProfile> last = profile;
        return last != null && (isFresh(last, nowNanos) || health(nowNanos).isDown());
    }

    public Health health(long nowNanos) {
        if (draining) {
            return Health.FAILING;
        }
        Observed<Health> last = health;
        return last != null && isFresh(last, nowNanos) ? last.value() : Health.UNKNOWN;
    }

    /** For a worker that nobody polls: each report holds until the next, however old it is. */
    void neverGoStale() {
        polled = false;
    }

    private boolean isFresh(Observed<?> report, long nowNanos) {
        return !polled || nowNanos - report.atNanos() <= FRESH_NANOS;
    }

    public void reportHealth(Health latest, long nowNanos) {
        health = new Observed<>(latest, nowNanos);
    }

    /** Changes whenever the engine restarts, and so loses whatever we sent it. No two workers have the same. */
    public long incarnation() {
        return incarnation;
    }

    public void restarted() {
        incarnation = INCARNATIONS.incrementAndGet();
        adapters.clear();
    }

    /** The best evidence about its cache that can be trusted now. */
    public Mode mode() {
        if (profile().tokens() instanceof TokenSource.Missing || tokensDisagree) {
            return Mode.TEXT;
        }
        return hasEvents() && !cacheDisagrees ? Mode.EVENTS : Mode.TOKENS;
    }

    public boolean hasEvents() {
        return profile().eventsConnected() && blocks.blocks() > 0;
    }

    /** Events win over metrics, which describe hybrid models' blocks loosely. Never 0. */
    public int blockSize() {
        int announced = blocks.blockSize();
        if (announced > 0) {
            return announced;
        }
        int reported = profile().blockSize();
        return reported > 0 ? WorkerBlocks.indexedBlockSize(reported) : DEFAULT_BLOCK_SIZE;
    }

    public long capacityTokens() {
        long reported = profile().capacityTokens();
        return reported > 0 ? reported : DEFAULT_CAPACITY_TOKENS;
    }
}
