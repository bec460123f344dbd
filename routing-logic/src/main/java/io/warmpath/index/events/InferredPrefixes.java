package io.warmpath.index.events;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Blocks that a worker must hold although we never saw them stored, because a later store event continued them.
 *
 * <p>We know the engine hash of only the last block of such a prefix, its <em>anchor</em>, so we will recognise only
 * the anchor's removal. Engines evict a prefix from its end, so the earlier blocks are kept for as long as an anchor
 * follows them. That may forget them early, but never late. Needs the index's write lock.
 */
final class InferredPrefixes {
    static final int MAX_BLOCKS = 1 << 18;

    private static final class Block {
        final long key;

        @Nullable
        Block parent;

        /** Anchors and inferred blocks that directly follow this one. */
        int followers;

        Block(long key) {
            this.key = key;
        }
    }

    private final TierBlocks gpu;
    private final Map<Long, Block> byKey = new HashMap<>();
    private final Map<Long, Block> byAnchor = new HashMap<>();

    InferredPrefixes(TierBlocks gpu) {
        this.gpu = gpu;
    }

    int size() {
        return byKey.size();
    }

    boolean contains(long key) {
        return byKey.containsKey(key);
    }

    /** Holds {@code keys[0..count)}, which come directly before the anchor, unless that would pass the limit. */
    void infer(long anchor, long[] keys, int count) {
        if (byKey.size() + count > MAX_BLOCKS) {
            return;
        }
        Block last = null;
        for (int i = 0; i < count; i++) {
            Block block = byKey.get(keys[i]);
            if (block == null && !gpu.holds(keys[i])) {
                block = new Block(keys[i]);
                block.parent = follow(last);
                byKey.put(block.key, block);
                gpu.retain(block.key);
            }
            if (block != null) {
                if (last != null && block.parent != last && last.followers == 0) {
                    // A newly inferred block in a hole before an older one: nothing else would keep or release it.
                    Block earlier = block.parent;
                    block.parent = follow(last);
                    unfollow(earlier);
                }
                last = block;
            }
        }
        if (last != null) {
            last.followers++;
            unfollow(byAnchor.put(anchor, last));
        }
    }

    /** Call when a block's last copy has left the GPU. */
    void removed(long engineHash) {
        if (!byAnchor.isEmpty()) {
            unfollow(byAnchor.remove(engineHash));
        }
    }

    void clear() {
        byKey.keySet().forEach(gpu::release);
        byKey.clear();
        byAnchor.clear();
    }

    private static @Nullable Block follow(@Nullable Block block) {
        if (block != null) {
            block.followers++;
        }
        return block;
    }

    private void unfollow(@Nullable Block last) {
        for (Block block = last; block != null && --block.followers == 0; block = block.parent) {
            byKey.remove(block.key);
            gpu.release(block.key);
        }
    }
}
