package io.warmpath.index.events;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.index.BlockHasher;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;

/**
 * What one worker's events say it holds. Any thread may call any method; reads take no lock, and may see part of an
 * event that is being applied.
 *
 * <p>A hybrid model announces each block once per attention group. {@link #store} takes full-attention groups,
 * and follows the lowest. Its match bounds the real hit, which the groups given to {@link #storeSparse} may shorten. The block size is the
 * largest announced: smaller stores are partial blocks, which no key describes.
 */
public final class WorkerBlocks {
    /** What became of a store event. */
    public enum Outcome {
        INDEXED,
        /** It was for another attention group, or for a partial block. */
        IGNORED,
        /** Its parent was unknown, or it had no tokens and its own engine hashes were unknown. */
        ORPHANED,
        /** The index has used its memory, so the blocks were left out. */
        NO_ROOM,
        /** The tier passed its limit, so all that the worker held was forgotten. */
        OVERFLOWED
    }

    private record GpuListener(LastUse lastUse, SparseGroups sparseGroups, StoreBoundaries boundaries)
            implements TierBlocks.Listener {
        @Override
        public void entered(long key) {
            lastUse.entered(key);
        }

        @Override
        public void left(long key) {
            lastUse.left(key);
            boundaries.forget(key);
        }

        @Override
        public void named(long engineHash, long key) {
            sparseGroups.resolve(engineHash, key);
        }
    }

    /** Smaller pages are joined into blocks of about {@link #JOINED_TOKENS}. */
    private static final int SMALLEST_BLOCK = 8;

    private static final int JOINED_TOKENS = 16;

    /** In all tables, at their emptiest. */
    private static final int BYTES_PER_BLOCK = 56;

    private final BlockHasher keys;
    private final IndexSpace space;
    private final Object writeLock;
    private final int maxBlocksPerTier;
    private final LastUse lastUse;
    private final RecentPrompts recent = new RecentPrompts();

    private final TierBlocks gpu;
    private final OffloadedBlocks offloaded;
    private final StoreBoundaries boundaries;
    private final Runnable onHybrid;
    private final SparseGroups sparseGroups;

    @GuardedBy("writeLock")
    private final Orphans orphans;

    @GuardedBy("writeLock")
    private int group = StoredBlocks.NO_GROUP;

    @GuardedBy("writeLock")
    private final PageJoiner smallPages;

    /** What {@link #space} has been told that this worker uses. */
    @GuardedBy("writeLock")
    private long chargedBytes;

    /** The engine's own. */
    private volatile int blockSize;

    private volatile HitRule hitRule = HitRule.WHOLE_MATCH;

    WorkerBlocks(
            int slot,
            BlockHasher keys,
            Function<Tier, HolderTable> holders,
            IntFunction<HolderTable> holdersOfGroup,
            Runnable onHybrid,
            Object writeLock,
            IndexSpace space,
            int maxBlocksPerTier,
            LongSupplier nanoClock) {
        this.keys = keys;
        this.writeLock = writeLock;
        this.maxBlocksPerTier = maxBlocksPerTier;
        this.lastUse = new LastUse(nanoClock, keys.tableSeed());
        this.onHybrid = onHybrid;
        Function<HolderTable, TierBlocks> plain =
                table -> new TierBlocks(slot, table, keys.tableSeed(), new TierBlocks.Listener() {});
        this.boundaries = new StoreBoundaries(plain.apply(holdersOfGroup.apply(StoredBlocks.NO_GROUP)));
        this.sparseGroups = new SparseGroups(index -> plain.apply(holdersOfGroup.apply(index)));
        this.gpu = new TierBlocks(
                slot, holders.apply(Tier.GPU), keys.tableSeed(), new GpuListener(lastUse, sparseGroups, boundaries));

        this.offloaded = new OffloadedBlocks(keys, gpu, recent, holders.andThen(plain));
        this.orphans = new Orphans(gpu, recent);
        this.smallPages = new PageJoiner(keys, gpu, offloaded, boundaries, recent, orphans);
        this.space = space;
        space.workersChanged(1);
    }

    /** How many distinct blocks on the GPU a prompt could match. */
    public int blocks() {
        return gpu.keyCount();
    }

    /** Tokens per indexed block, or 0 until announced. */
    public int blockSize() {
        return indexedBlockSize(blockSize);
    }

    /** The size of the blocks that we hash and index, for an engine with blocks or pages of this size. */
    public static int indexedBlockSize(int engineBlockSize) {
        return engineBlockSize == 0 || engineBlockSize >= SMALLEST_BLOCK
                ? engineBlockSize
                : ((JOINED_TOKENS - 1) / engineBlockSize + 1) * engineBlockSize;
    }

    /** Whether the block is on the GPU, whatever became of those before it. */
    public boolean holds(long key) {
        return gpu.holds(key);
    }

    /** Whether its model has window or Mamba layers, so that a match is not always a hit. */
    public boolean isHybrid() {
        return !sparseGroups.isEmpty() || hitRule.followsStores();
    }

    public HitRule hitRule() {
        return hitRule;
    }

    public void setHitRule(HitRule rule) {
        hitRule = rule;
        if (isHybrid()) {
            onHybrid.run();
        }
    }

    /** How much of a match on the GPU the engine could use under a rule. */
    public int usableBlocks(long[] promptKeys, int matched, HitRule rule) {
        return rule.followsStores()
                ? boundaries.lastWithin(promptKeys, matched, rule)
                : sparseGroups.usableBlocks(
                        promptKeys, matched, Math.max(1, blockSize()), rule == HitRule.ALL_BUT_LAST_BLOCK);
    }

    /** How long ago the blocks evicted most recently were last used; negative before any eviction. */
    public long tailAgeNanos() {
        return lastUse.tailAgeNanos();
    }

    /**
     * Notes that a prompt is being sent to the worker. The array is kept for a while and must not change.
     *
     * @param tokens its length, or 0 if that is not known exactly
     * @param lastTokens those after its last full block, if they are known
     */
    public void routed(long[] promptKeys, int count, int tokens, int... lastTokens) {
        if (count > 0) {
            lastUse.used(promptKeys, count);
            recent.add(new RecentPrompts.Prefix(promptKeys, count, tokens, lastTokens), space.recentKeysPerWorker());
        }
    }

    /** Whether its events show any block below the GPU. */
    public boolean hasOffloaded() {
        return !offloaded.isEmpty();
    }

    /** How many blocks of {@code [from, to)} it would load from the tiers below the GPU. */
    public int offloadedMatch(long[] promptKeys, int from, int to) {
        return offloaded.match(promptKeys, from, to, false, blockSize(), hitRule);
    }

    /** The same, from CPU memory alone. */
    public int hostMatch(long[] promptKeys, int from, int to) {
        return offloaded.match(promptKeys, from, to, true, blockSize(), hitRule);
    }

    /** Adds one copy of each block. */
    public Outcome store(StoredBlocks stored) {
        synchronized (writeLock) {
            if (stored.tier() == Tier.GPU && stored.isSliceable()) {
                learnLayout(stored);
            }
            if (!follows(stored.group())) {
                return Outcome.IGNORED;
            }
            TierBlocks tier = tier(stored.tier());
            long blocks = blockSize == 0
                    ? stored.engineHashes().length
                    : (long) stored.engineHashes().length * blockSize / blockSize();
            if (tier.engineHashCount() + blocks > maxBlocksPerTier) {
                clear();
                return Outcome.OVERFLOWED;
            }
            if (!space.hasRoom(chargedBytes, blocks * BYTES_PER_BLOCK)) {
                return Outcome.NO_ROOM;
            }
            Outcome outcome = tier == gpu
                    ? storeOnGpu(stored)
                    : offloaded.store(stored, blockSize > 0 ? blockSize() : stored.blockSize());
            recharge();
            return outcome;
        }
    }

    @GuardedBy("writeLock")
    private Outcome storeOnGpu(StoredBlocks stored) {
        boolean hasSmallPages = blockSize() != blockSize;
        if (!stored.isSliceable()) {
            // Of small pages, only the last of each block is known.
            return storeByEngineHash(stored.engineHashes()) || hasSmallPages ? Outcome.INDEXED : Outcome.ORPHANED;
        } else if (stored.blockSize() != blockSize) {
            return Outcome.IGNORED;
        } else if (hasSmallPages) {
            smallPages.store(stored, blockSize());
            return Outcome.INDEXED;
        }
        return storeByTokens(stored);
    }

    /** Adds one copy of each block of a window group on the GPU, or with a window of 0, of a Mamba group. */
    public Outcome storeSparse(long[] engineHashes, int sparseGroup, int groupBlockSize, int window) {
        if (sparseGroup < 0 || sparseGroup >= SparseGroups.MAX_GROUPS || groupBlockSize <= 0) {
            return Outcome.IGNORED;
        }
        synchronized (writeLock) {
            if (!space.hasRoom(chargedBytes, (long) engineHashes.length * BYTES_PER_BLOCK)) {
                return Outcome.NO_ROOM;
            }
            sparseGroups.store(sparseGroup, groupBlockSize, window, engineHashes, gpu::keyOf);
            onHybrid.run();
            recharge();
            return Outcome.INDEXED;
        }
    }

    /** Removes one copy of each block. Unknown engine hashes are ignored, and a block's descendants stay. */
    public void remove(long[] engineHashes, Tier from, int fromGroup) {
        synchronized (writeLock) {
            if (from == Tier.GPU && sparseGroups.remove(fromGroup, engineHashes)) {
                recharge();
                return;
            } else if (!follows(fromGroup)) {
                return;
            }
            TierBlocks tier = tier(from);
            tier.prefetch(engineHashes);
            for (long engineHash : engineHashes) {
                if (tier.remove(engineHash) && from == Tier.GPU) {
                    orphans.removed(engineHash);
                }
            }
            recharge();
        }
    }

    /** Forgets every block in every tier. */
    public void clear() {
        synchronized (writeLock) {
            orphans.clear();
            gpu.clear();
            offloaded.clear();
            boundaries.marked().clear();
            lastUse.clear();
            sparseGroups.clear();
            smallPages.clear();
            recharge();
        }
    }

    /** Also forgets the block size and group, which a restarted engine may have changed. */
    public void reset() {
        synchronized (writeLock) {
            clear();
            sparseGroups.reset();
            offloaded.reset();
            group = StoredBlocks.NO_GROUP;
            blockSize = 0;
        }
    }

    /** The worker has left. Call once. */
    public void close() {
        reset();
        space.workersChanged(-1);
    }

    @GuardedBy("writeLock")
    private void recharge() {
        long blocks = gpu.engineHashCount()
                + sparseGroups.engineHashCount()
                + offloaded.engineHashCount()
                + boundaries.marked().engineHashCount();
        long bytes = BYTES_PER_BLOCK * blocks + orphans.bytes() + smallPages.bytes();
        space.bytesChanged(bytes - chargedBytes);
        chargedBytes = bytes;
    }

    @GuardedBy("writeLock")
    private void learnLayout(StoredBlocks stored) {
        boolean lowerGroup = stored.group() != StoredBlocks.NO_GROUP && stored.group() < group;
        if (lowerGroup || (follows(stored.group()) && stored.blockSize() > blockSize)) {
            if (blockSize != 0) {
                clear();
            }
            blockSize = stored.blockSize();
        }
        if (lowerGroup || group == StoredBlocks.NO_GROUP) {
            group = stored.group();
        }
    }

    @GuardedBy("writeLock")
    private boolean follows(int eventGroup) {
        return eventGroup == group || eventGroup == StoredBlocks.NO_GROUP || group == StoredBlocks.NO_GROUP;
    }

    @GuardedBy("writeLock")
    private Outcome storeByTokens(StoredBlocks stored) {
        long[] engineHashes = stored.engineHashes();
        long[] contents = stored.contents(keys);
        Long parent = stored.parent();
        long parentKey = parent == null ? keys.root(stored.adapter(), stored.salt()) : offloaded.keyOf(parent);
        if (parent != null && parentKey == 0) {
            orphans.add(parent, engineHashes, contents, blockSize);
            return Outcome.ORPHANED;
        }
        long key = parentKey;
        long[] blockKeys = new long[engineHashes.length];
        for (int i = 0; i < blockKeys.length; i++) {
            key = BlockHasher.child(key, contents[i]);
            blockKeys[i] = key;
        }
        gpu.prefetch(engineHashes, blockKeys);
        for (int i = 0; i < blockKeys.length; i++) {
            gpu.add(engineHashes[i], blockKeys[i]);
            orphans.resolved(engineHashes[i], blockKeys[i]);
        }
        if (stored.group() == StoredBlocks.NO_GROUP) {
            boundaries.stored(parentKey, key, gpu);
        }
        return Outcome.INDEXED;
    }

    /** False if any is unknown. */
    private boolean storeByEngineHash(long[] engineHashes) {
        boolean allKnown = true;
        for (long engineHash : engineHashes) {
            long key = offloaded.keyOf(engineHash);
            if (key != 0) {
                gpu.add(engineHash, key);
            }
            allKnown &= key != 0;
        }
        return allKnown;
    }

    private TierBlocks tier(Tier tier) {
        return tier == Tier.GPU ? gpu : offloaded.tier(tier);
    }
}
