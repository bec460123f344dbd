package io.warmpath.index.events;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.index.BlockHasher;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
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

    private record GpuListener(LastUse lastUse, SparseGroups sparseGroups) implements TierBlocks.Listener {
        @Override
        public void entered(long key) {
            lastUse.entered(key);
        }

        @Override
        public void left(long key) {
            lastUse.left(key);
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

    private final Map<Tier, TierBlocks> tiers = new EnumMap<>(Tier.class);

    private final TierBlocks gpu;
    private final TierBlocks[] offloaded;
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

    WorkerBlocks(
            int slot,
            BlockHasher keys,
            Function<Tier, HolderTable> holders,
            IntFunction<HolderTable> holdersOfGroup,
            Object writeLock,
            IndexSpace space,
            int maxBlocksPerTier,
            LongSupplier nanoClock) {
        this.keys = keys;
        this.writeLock = writeLock;
        this.maxBlocksPerTier = maxBlocksPerTier;
        this.lastUse = new LastUse(nanoClock, keys.tableSeed());
        this.sparseGroups = new SparseGroups(index ->
                new TierBlocks(slot, holdersOfGroup.apply(index), keys.tableSeed(), new TierBlocks.Listener() {}));
        for (Tier tier : Tier.values()) {
            TierBlocks.Listener listener =
                    tier == Tier.GPU ? new GpuListener(lastUse, sparseGroups) : new TierBlocks.Listener() {};
            tiers.put(tier, new TierBlocks(slot, holders.apply(tier), keys.tableSeed(), listener));
        }
        this.gpu = Objects.requireNonNull(tiers.get(Tier.GPU));
        this.offloaded = tiers.values().stream().skip(1).toArray(TierBlocks[]::new);
        this.orphans = new Orphans(gpu, recent);
        this.smallPages = new PageJoiner(keys, gpu, recent, orphans);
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
        return !sparseGroups.isEmpty();
    }

    /** How much of a match on the GPU the engine can use. */
    public int usableBlocks(long[] promptKeys, int matched) {
        int size = blockSize();
        return size == 0 ? 0 : sparseGroups.usableBlocks(promptKeys, matched, size);
    }

    /** How long ago the blocks evicted most recently were last used; negative before any eviction. */
    public long tailAgeNanos() {
        return lastUse.tailAgeNanos();
    }

    /** Notes that a prompt is being sent to the worker. The array is kept for a while and must not change. */
    public void routed(long[] promptKeys, int count) {
        if (count > 0) {
            lastUse.used(promptKeys, count);
            recent.add(promptKeys, count, space.recentKeysPerWorker());
        }
    }

    /** How many consecutive keys of {@code [from, to)} are in a tier below the GPU. */
    public int offloadedMatch(long[] promptKeys, int from, int to) {
        int position = from;
        while (position < to && isOffloaded(promptKeys[position])) {
            position++;
        }
        return position - from;
    }

    /** How many consecutive keys of {@code [from, to)} are in CPU memory. */
    public int hostMatch(long[] promptKeys, int from, int to) {
        TierBlocks host = tier(Tier.CPU);
        int position = from;
        while (position < to && host.holds(promptKeys[position])) {
            position++;
        }
        return position - from;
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
            Outcome outcome = store(stored, tier);
            recharge();
            return outcome;
        }
    }

    @GuardedBy("writeLock")
    private Outcome store(StoredBlocks stored, TierBlocks tier) {
        boolean byTokens = stored.isSliceable() && (stored.blockSize() == blockSize || blockSize == 0);
        if (blockSize() != blockSize) {
            if (byTokens && tier == gpu) {
                smallPages.store(stored, blockSize());
            } else if (tier != gpu || !stored.isSliceable()) {
                storeByEngineHash(stored.engineHashes(), tier); // only the last page of each block is known
            }
            return Outcome.INDEXED;
        }
        if (byTokens) {
            return storeByTokens(stored, tier);
        }
        return stored.isSliceable() && tier == gpu ? Outcome.IGNORED : storeByEngineHash(stored.engineHashes(), tier);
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
            tiers.values().forEach(TierBlocks::clear);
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
        long blocks = gpu.engineHashCount() + sparseGroups.engineHashCount();
        for (TierBlocks tier : offloaded) {
            blocks += tier.engineHashCount();
        }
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
    private Outcome storeByTokens(StoredBlocks stored, TierBlocks tier) {
        long[] engineHashes = stored.engineHashes();
        long[] contents = stored.contents(keys);
        Long parent = stored.parent();
        long key = parent == null ? keys.root(stored.adapter(), stored.salt()) : keyOf(parent);
        if (parent != null && key == 0) {
            if (stored.tier() != Tier.GPU) {
                return storeByEngineHash(engineHashes, tier);
            }
            orphans.add(parent, engineHashes, contents, blockSize);
            return Outcome.ORPHANED;
        }
        for (int i = 0; i < engineHashes.length; i++) {
            key = BlockHasher.child(key, contents[i]);
            tier.add(engineHashes[i], key);
            orphans.resolved(engineHashes[i], key);
        }
        return Outcome.INDEXED;
    }

    private Outcome storeByEngineHash(long[] engineHashes, TierBlocks tier) {
        Outcome outcome = Outcome.INDEXED;
        for (long engineHash : engineHashes) {
            long key = keyOf(engineHash);
            if (key == 0) {
                outcome = Outcome.ORPHANED;
            } else {
                tier.add(engineHash, key);
            }
        }
        return outcome;
    }

    private long keyOf(long engineHash) {
        long key = gpu.keyOf(engineHash);
        for (int i = 0; key == 0 && i < offloaded.length; i++) {
            key = offloaded[i].keyOf(engineHash);
        }
        return key;
    }

    private boolean isOffloaded(long key) {
        for (TierBlocks tier : offloaded) {
            if (tier.holds(key)) {
                return true;
            }
        }
        return false;
    }

    private TierBlocks tier(Tier tier) {
        return Objects.requireNonNull(tiers.get(tier));
    }
}
