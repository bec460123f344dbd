package io.warmpath.simulation.engine;

import com.dynatrace.hash4j.hashing.HashStream64;
import com.dynatrace.hash4j.hashing.Hashing;
import io.warmpath.index.events.Tier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gives sequences their KV blocks, and records what that does to the cache.
 *
 * <p>As in vLLM, a sequence is admitted when its prompt fits. Blocks are taken, and others evicted, only as its tokens are
 * scheduled, so its output may find no room. Not thread-safe.
 */
final class PrefixCache {
    private final EngineSpec spec;
    private final BlockPool pool;
    private final @Nullable HostCache host;
    private final HashStream64 hasher;
    private List<CacheEvent> events = new ArrayList<>();

    PrefixCache(EngineSpec spec, long hashSeed) {
        this.spec = spec;
        this.pool = new BlockPool(spec.blocks());
        this.host = spec.offload().blocks() == 0
                ? null
                : new HostCache(spec.offload().blocks());
        this.hasher = Hashing.komihash5_0(hashSeed).hashStream();
    }

    /** Left until admission, so that a long queue costs little memory. */
    private void prepare(Sequence sequence) {
        int blockSize = spec.blockSize();
        sequence.blocks = new int[spec.blocksFor(sequence.kvTokens())];
        sequence.hashes = new long[sequence.kvTokens() / blockSize];
        long parent = hasher.reset()
                .putString(Objects.requireNonNullElse(sequence.salt, ""))
                .getAsLong();
        for (int block = 0; block < sequence.hashes.length; block++) {
            parent = hasher.reset()
                    .putLong(parent)
                    .putLong(sequence.tokens.digest(block * blockSize, (block + 1) * blockSize))
                    .getAsLong();
            sequence.hashes[block] = parent;
        }
    }

    /** Gives the sequence its cached prefix. False, changing nothing, if the rest of its known tokens would not fit. */
    boolean admit(Sequence sequence) {
        // The last prompt token is always computed, since the first output token comes from it.
        int reusableBlocks = (sequence.knownTokens() - 1) / spec.blockSize();
        if (sequence.blocks.length == 0) {
            prepare(sequence);
        }
        int hits = 0;
        int idleHits = 0;
        while (hits < reusableBlocks) {
            int block = pool.find(sequence.hashes[hits]);
            if (block == BlockPool.NONE) {
                break;
            }
            sequence.blocks[hits++] = block;
            idleHits += pool.isIdle(block) ? 1 : 0;
        }
        int newBlocks = spec.blocksFor(sequence.knownTokens()) - hits;
        if (pool.used() + idleHits + newBlocks > spec.blocks()) {
            return false;
        }
        for (int hit = 0; hit < hits; hit++) {
            pool.share(sequence.blocks[hit]);
        }

        sequence.heldBlocks = hits;
        sequence.storedBlocks = hits;
        sequence.computedTokens = hits * spec.blockSize();
        if (sequence.handover != null) {
            sequence.loadedTokens = sequence.pendingTokens() - 1;
        } else {
            sequence.loadedTokens =
                    host == null ? 0 : host.match(sequence.hashes, hits, reusableBlocks) * spec.blockSize();
        }
        extend(sequence, sequence.loadedTokens);
        return true;
    }

    boolean hasRoom(Sequence sequence, int tokens) {
        int lacking = sequence.computedTokens + tokens - sequence.heldBlocks * spec.blockSize();
        return lacking <= 0 || pool.used() + spec.blocksFor(lacking) <= spec.blocks();
    }

    /** Takes blocks for more of the sequence's tokens, for which there must be room. As in vLLM, blocks are stored when scheduled, not when done. */
    void extend(Sequence sequence, int tokens) {
        sequence.computedTokens += tokens;
        if (sequence.computedTokens > sequence.heldBlocks * spec.blockSize()) {
            allocate(sequence, spec.blocksFor(sequence.computedTokens) - sequence.heldBlocks);
        }
        if (sequence.computedTokens >= (sequence.storedBlocks + 1) * spec.blockSize()) {
            store(sequence, sequence.storedBlocks, sequence.computedTokens / spec.blockSize());
        }
    }

    /** Tail first, so that the head, which other prompts are likelier to share, is evicted last. */
    void release(Sequence sequence) {
        if (host != null) {
            host.keep(sequence.hashes, sequence.storedBlocks, events::add);
        }
        for (int block = sequence.heldBlocks - 1; block >= 0; block--) {
            pool.release(sequence.blocks[block]);
        }
        sequence.heldBlocks = 0;
    }

    long distinctBlocks() {
        return pool.distinctStored();
    }

    double usage() {
        return pool.usage();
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
        if (count > pool.empty()) {
            events.add(new CacheEvent.Removed(pool.evict(count - pool.empty()), Tier.GPU));
        }
        for (int i = 0; i < count; i++) {
            sequence.blocks[sequence.heldBlocks++] = pool.allocate();
        }
    }

    private void store(Sequence sequence, int from, int to) {
        for (int block = from; block < to; block++) {
            pool.store(sequence.blocks[block], sequence.hashes[block]);
        }
        sequence.storedBlocks = to;
        int blockSize = spec.blockSize();
        events.add(new CacheEvent.Stored(
                Arrays.copyOfRange(sequence.hashes, from, to),
                from == 0 ? null : sequence.hashes[from - 1],
                sequence.tokens.copy(from * blockSize, to * blockSize),
                blockSize,
                from == 0 ? sequence.salt : null));
    }
}
