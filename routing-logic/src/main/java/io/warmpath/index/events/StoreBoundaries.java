package io.warmpath.index.events;

/**
 * The blocks on a worker's GPU at which a store event ended or branched off, for {@link HitRule#UP_TO_STORE_BOUNDARY}. Any thread
 * may call {@link #lastWithin}; the rest need the index's write lock.
 */
record StoreBoundaries(TierBlocks gpu, TierBlocks marked) {
    void mark(long key) {
        if (gpu.holds(key) && !marked.holds(key)) {
            marked.add(key, key);
        }
    }

    /** The longest prefix of the match that ends at a boundary, in blocks. */
    int lastWithin(long[] keys, int matched) {
        int end = matched;
        while (end > 0 && !marked.holds(keys[end - 1])) {
            end--;
        }
        return end;
    }
}
