package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.MemoryBudget;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/**
 * What every worker holds, by its KV events. Thread-safe: writers share one lock, and lookups take none.
 *
 * <p>Each worker maps its engine hashes to our keys ({@link TierBlocks}), and the fleet maps keys to workers ({@link
 * HolderTable}). A lookup checks every position, because evicting a block leaves its descendants in place.
 */
public final class KvEventIndex {
    private static final int MAX_BLOCKS_PER_TIER = 1 << 23;

    private final BlockHasher keys;
    private final LongSupplier nanoClock;
    private final IndexSpace space;
    private final int maxBlocksPerTier;
    private final Object writeLock = new Object();
    private final Map<Tier, HolderTable> holders = new EnumMap<>(Tier.class);

    private final Map<Integer, HolderTable> holdersBySparseGroup = new ConcurrentHashMap<>();
    private volatile boolean hasHybridWorkers;

    public KvEventIndex(BlockHasher keys, LongSupplier nanoClock, MemoryBudget memory) {
        this(keys, nanoClock, memory, MAX_BLOCKS_PER_TIER);
    }

    KvEventIndex(BlockHasher keys, LongSupplier nanoClock, MemoryBudget memory, int maxBlocksPerTier) {
        this.space = new IndexSpace(memory);
        this.keys = keys;
        this.nanoClock = nanoClock;
        this.maxBlocksPerTier = maxBlocksPerTier;
        for (Tier tier : Tier.values()) {
            holders.put(tier, new HolderTable());
        }
    }

    /** Slots count from 0. One may be used again once its last worker is cleared and gets no more events. */
    public WorkerBlocks addWorker(int slot) {
        return new WorkerBlocks(
                slot,
                keys,
                this::holders,
                group -> holdersBySparseGroup.computeIfAbsent(group, first -> new HolderTable()),
                () -> hasHybridWorkers = true,
                writeLock,
                space,
                maxBlocksPerTier,
                nanoClock);
    }

    /**
     * Writes how many of the first {@code count} keys each worker holds on its GPU, unbroken from the start. The array
     * must come zeroed; slots past its end are ignored.
     */
    public void match(long[] promptKeys, int count, int[] matchedBySlot) {
        holders(Tier.GPU).match(promptKeys, count, matchedBySlot);
    }

    /** False until a worker is known to have window or Mamba layers. */
    public boolean hasHybridWorkers() {
        return hasHybridWorkers;
    }

    HolderTable holders(Tier tier) {
        return Objects.requireNonNull(holders.get(tier));
    }
}
