package io.warmpath.index.events;

/**
 * The blocks on a worker's GPU at which a store event ended or branched off, for {@link HitRule#followsStores}. Any thread
 * may call {@link #lastWithin}; the rest need the index's write lock.
 */
record StoreBoundaries(TierBlocks marked) {
    /** Notes a store from after the first key up to the second; either may be 0, for unknown. One table holds both, a branch under its key's complement. */
    void stored(long parentKey, long lastKey, TierBlocks gpu) {
        if (gpu.holds(parentKey) && !marked.holds(~parentKey)) {
            marked.add(~parentKey, ~parentKey);
        }
        if (gpu.holds(lastKey) && !marked.holds(lastKey)) {
            marked.add(lastKey, lastKey);
        }
    }

    /** Call when a block has left the GPU. */
    void forget(long key) {
        marked.remove(key);
        marked.remove(~key);
    }

    /** The longest prefix of the match that the rule allows, in blocks. */
    int lastWithin(long[] keys, int matched, HitRule rule) {
        boolean orBranch = rule == HitRule.UP_TO_STORE_END_OR_BRANCH;
        int end = matched;
        while (end > 0 && !marked.holds(keys[end - 1]) && !(orBranch && marked.holds(~keys[end - 1]))) {
            end--;
        }
        return end;
    }
}
