package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/**
 * One worker's tiers below the GPU. Any thread may call {@link #match} and {@link #isEmpty}; the rest need the index's write lock.
 *
 * <p>Engines offload and load whole chunks of one or more blocks, counted from a prompt's start. Each kind of event names at
 * least a chunk's last block, so that block's key stands for the chunk.
 */
final class OffloadedBlocks {
    /** Two neighbouring chunks are enough, but a short turn adds only one. */
    private static final int CHUNKS_TO_LOCATE = 32;

    /** Each try searches all recent prompts. */
    private static final int TRIES_PER_PROMPT = 4;

    private final BlockHasher hasher;
    private final TierBlocks gpu;
    private final RecentPrompts recent;
    private final Map<Tier, TierBlocks> tiers = new EnumMap<>(Tier.class);
    private final TierBlocks[] all;
    private final TierBlocks[] host;

    private volatile int announcedChunkTokens;

    /** Where events give no size: the greatest common divisor of the positions at which chunks were seen to end. */
    private volatile int locatedChunkTokens;

    private int located;
    private int tries;
    private long triedAtPrompt;

    OffloadedBlocks(BlockHasher hasher, TierBlocks gpu, RecentPrompts recent, Function<Tier, TierBlocks> newTier) {
        this.hasher = hasher;
        this.gpu = gpu;
        this.recent = recent;
        EnumSet.complementOf(EnumSet.of(Tier.GPU)).forEach(tier -> tiers.put(tier, newTier.apply(tier)));
        this.all = tiers.values().toArray(TierBlocks[]::new);
        this.host = new TierBlocks[] {tier(Tier.CPU)};
    }

    TierBlocks tier(Tier tier) {
        return Objects.requireNonNull(tiers.get(tier));
    }

    boolean isEmpty() {
        for (TierBlocks tier : all) {
            if (tier.keyCount() > 0) {
                return false;
            }
        }
        return true;
    }

    /** How many blocks of {@code [from, to)} would be loaded. Less than a chunk's worth is not. */
    int match(long[] keys, int from, int to, boolean hostOnly, int blockSize, HitRule rule) {
        int chunkTokens = announcedChunkTokens > 0 ? announcedChunkTokens : locatedChunkTokens;
        int chunk = blockSize == 0 ? 1 : Math.max(1, chunkTokens / blockSize);
        int end = from - from % chunk;
        while (end + chunk <= to && holds(hostOnly ? host : all, keys[end + chunk - 1])) {
            end += chunk;
        }
        int loaded = end - from - (rule == HitRule.ALL_BUT_LAST_BLOCK ? chunk : 0);
        return loaded < chunk ? 0 : loaded;
    }

    /**
     * A block that another tier holds keeps its key, since these events may leave out its salt or its images.
     *
     * @param blockSize of the blocks that we index
     */
    WorkerBlocks.Outcome store(StoredBlocks stored, int blockSize) {
        // vLLM's connector sends an event for each chunk, and names its group. Elsewhere each hash is a chunk.
        boolean isOneChunk = stored.group() != StoredBlocks.NO_GROUP && stored.isSliceable();
        announcedChunkTokens = Math.max(announcedChunkTokens, isOneChunk ? stored.tokens().length : stored.blockSize());

        boolean hasWholeBlocks = stored.isSliceable() && stored.blockSize() % blockSize == 0;
        Long parent = stored.parent();
        long key = parent == null ? hasher.root(stored.adapter(), stored.salt()) : keyOf(parent);
        WorkerBlocks.Outcome outcome = WorkerBlocks.Outcome.INDEXED;
        for (int i = 0; i < stored.engineHashes().length; i++) {
            long known = keyOf(stored.engineHashes()[i]);
            key = known == 0 && key != 0 && hasWholeBlocks ? stored.keyOf(i, key, blockSize, hasher) : known;
            if (key != 0) {
                tier(stored.tier()).add(stored.engineHashes()[i], key);
                locate(key, blockSize);
            } else if (hasWholeBlocks || !stored.isSliceable()) {
                outcome = WorkerBlocks.Outcome.ORPHANED;
            }
        }
        return outcome;
    }

    private void locate(long lastKeyOfChunk, int blockSize) {
        if (triedAtPrompt != recent.added()) {
            triedAtPrompt = recent.added();
            tries = 0;
        }
        if (announcedChunkTokens == 0 && located < CHUNKS_TO_LOCATE && tries < TRIES_PER_PROMPT) {
            tries++;
            int blocks = recent.blocksUpTo(lastKeyOfChunk);
            located += blocks > 0 ? 1 : 0;
            locatedChunkTokens = SparseGroups.gcd(locatedChunkTokens, blocks * blockSize);
        }
    }

    /** The key that any tier has for it, the GPU included, or 0. */
    long keyOf(long engineHash) {
        long key = gpu.keyOf(engineHash);
        for (int i = 0; key == 0 && i < all.length; i++) {
            key = all[i].keyOf(engineHash);
        }
        return key;
    }

    long engineHashCount() {
        long count = 0;
        for (TierBlocks tier : all) {
            count += tier.engineHashCount();
        }
        return count;
    }

    void clear() {
        tiers.values().forEach(TierBlocks::clear);
    }

    /** Also forgets the chunk size. */
    void reset() {
        clear();
        announcedChunkTokens = 0;
        locatedChunkTokens = 0;
        located = 0;
    }

    private static boolean holds(TierBlocks[] tiers, long key) {
        for (TierBlocks tier : tiers) {
            if (tier.holds(key)) {
                return true;
            }
        }
        return false;
    }
}
