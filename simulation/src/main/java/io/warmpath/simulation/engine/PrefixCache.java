package io.warmpath.simulation.engine;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;

/**
 * Gives sequences their KV blocks, and records what that does to the cache.
 *
 * <p>Invariant: blocks in use + blocks promised ≤ capacity. Admission promises a sequence all the blocks that it will
 * need, so none is ever preempted. They are taken, and others evicted, only as its tokens are scheduled. Not
 * thread-safe.
 */
final class PrefixCache {
    private final EngineSpec spec;
    private final BlockPool pool;
    private final HashStream64 hasher;
    private List<CacheEvent> events = new ArrayList<>();
    private int promisedBlocks;

    PrefixCache(EngineSpec spec, long hashSeed) {
        this.spec = spec;
        this.pool = new BlockPool(spec.blocks());
        this.hasher = Hashing.komihash5_0(hashSeed).hashStream();
    }

    void hash(Sequence sequence) {
        int blockSize = spec.blockSize();
        sequence.hashes = new long[sequence.kvTokens() / blockSize];
        long parent = hasher.reset()
                .putString(Objects.requireNonNullElse(sequence.salt, ""))
                .getAsLong();
        for (int block = 0; block < sequence.hashes.length; block++) {
            parent = hasher.reset()
                    .putLong(parent)
                    .putInts(sequence.tokens, block * blockSize, blockSize)
                    .getAsLong();
            sequence.hashes[block] = parent;
        }
    }

    /** Gives the sequence its cached prefix and promises it the rest. False, changing nothing, if that cannot fit. */
    boolean admit(Sequence sequence) {
        // The last prompt token is always computed, since the first output token comes from it.
        int reusableBlocks = (sequence.promptTokens - 1) / spec.blockSize();
        List<BlockPool.Block> hits = new ArrayList<>();
        int idleHits = 0;
        while (hits.size() < reusableBlocks) {
            BlockPool.Block block = pool.find(sequence.hashes[hits.size()]);
            if (block == null) {
                break;
            }
            hits.add(block);
            idleHits += block.idle() ? 1 : 0;
        }
        int newBlocks = spec.blocksFor(sequence.kvTokens()) - hits.size();
        if (pool.used() + promisedBlocks + idleHits + newBlocks > spec.blocks()) {
            return false;
        }
        hits.forEach(pool::share);
        promisedBlocks += newBlocks;
        sequence.blocks.addAll(hits);
        sequence.storedBlocks = hits.size();
        sequence.cachedTokens = hits.size() * spec.blockSize();
        sequence.computedTokens = sequence.cachedTokens;
        return true;
    }

    /** Makes room for more of the sequence's tokens. As in vLLM, blocks are stored when scheduled, not when done. */
    void extend(Sequence sequence, int tokens) {
        sequence.computedTokens += tokens;
        int missingBlocks = spec.blocksFor(sequence.computedTokens) - sequence.blocks.size();
        if (missingBlocks > 0) {
            allocate(sequence, missingBlocks);
        }
        int fullBlocks = sequence.computedTokens / spec.blockSize();
        if (fullBlocks > sequence.storedBlocks) {
            store(sequence, sequence.storedBlocks, fullBlocks);
        }
    }

    /** Tail first, so that the head, which other prompts are likelier to share, is evicted last. */
    void release(Sequence sequence) {
        promisedBlocks -= spec.blocksFor(sequence.kvTokens()) - sequence.blocks.size();
        for (int block = sequence.blocks.size() - 1; block >= 0; block--) {
            pool.release(sequence.blocks.get(block));
        }
        sequence.blocks.clear();
    }

    double usage() {
        return (double) pool.used() / spec.blocks();
    }

    List<CacheEvent> takeEvents() {
        if (events.isEmpty()) {
            return List.of();
        }
        List<CacheEvent> taken = events;
        events = new ArrayList<>();
        return taken;
    }

    private void allocate(Sequence sequence, int count) {
        LongStream.Builder evicted = LongStream.builder();
        for (int i = 0; i < count; i++) {
            sequence.blocks.add(pool.allocate(evicted));
        }
        promisedBlocks -= count;
        long[] hashes = evicted.build().toArray();
        if (hashes.length > 0) {
            events.add(new CacheEvent.Removed(hashes));
        }
    }

    private void store(Sequence sequence, int from, int to) {
        for (int block = from; block < to; block++) {
            pool.store(sequence.blocks.get(block), sequence.hashes[block]);
        }
        sequence.storedBlocks = to;
        int blockSize = spec.blockSize();
        events.add(new CacheEvent.Stored(
                Arrays.copyOfRange(sequence.hashes, from, to),
                from == 0 ? null : sequence.hashes[from - 1],
                Arrays.copyOfRange(sequence.tokens, from * blockSize, to * blockSize),
                blockSize,
                from == 0 ? sequence.salt : null));
    }
}
