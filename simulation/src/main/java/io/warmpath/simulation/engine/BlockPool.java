package io.warmpath.simulation.engine;

import java.util.stream.IntStream;

/**
 * The KV cache. Every block is empty, in use, or idle: unused but still findable by its hash. Eviction takes the blocks
 * that have been idle longest. As in vLLM, a block computed twice is held twice, under one hash. Not thread-safe.
 *
 * <p>A block is a number, and its lists are threaded through arrays, since a replay moves millions of them a second.
 */
final class BlockPool {
    /** No block. As an index, the head of the ring of idle blocks. */
    static final int NONE = 0;

    private final int capacity;
    private final int[] users;
    private final boolean[] stored;
    private final long[] hashes;
    private final int[] older;
    private final int[] newer;
    private final int[] buckets;

    /** Of a stored block, the next in its bucket, oldest first. Of an empty block, the next empty one. */
    private final int[] next;

    private int firstEmpty = 1;
    private int empty;
    private int used;

    BlockPool(int capacity) {
        this.capacity = capacity;
        this.empty = capacity;
        this.users = new int[capacity + 1];
        this.stored = new boolean[capacity + 1];
        this.hashes = new long[capacity + 1];
        this.older = new int[capacity + 1];
        this.newer = new int[capacity + 1];
        this.buckets = new int[Integer.highestOneBit(capacity) * 2];
        this.next = IntStream.rangeClosed(1, capacity + 1).toArray();
    }

    int used() {
        return used;
    }

    int empty() {
        return empty;
    }

    /** Copies of a block count once. */
    long distinctStored() {
        return IntStream.rangeClosed(1, capacity)
                .filter(block -> stored[block] && find(hashes[block]) == block)
                .count();
    }

    double usage() {
        return (double) used / capacity;
    }

    boolean isIdle(int block) {
        return users[block] == 0;
    }

    /** The oldest copy, or {@link #NONE}. */
    int find(long hash) {
        int block = buckets[bucketOf(hash)];
        while (block != NONE && hashes[block] != hash) {
            block = next[block];
        }
        return block;
    }

    /** Adds a user to a block that {@link #find} returned. */
    void share(int block) {
        if (users[block]++ == 0) {
            leaveIdle(block);
            used++;
        }
    }

    /** Empties idle blocks, of which there must be enough, and returns their hashes. */
    long[] evict(int count) {
        long[] evicted = new long[count];
        for (int i = 0; i < count; i++) {
            int victim = newer[NONE];
            evicted[i] = hashes[victim];
            leaveIdle(victim);
            relink(bucketOf(hashes[victim]), victim, next[victim]);
            makeEmpty(victim);
        }
        return evicted;
    }

    /** Takes an empty block, of which there must be one. */
    int allocate() {
        int block = firstEmpty;
        firstEmpty = next[block];
        users[block] = 1;
        empty--;
        used++;
        return block;
    }

    /** Makes a full block findable. */
    void store(int block, long hash) {
        stored[block] = true;
        hashes[block] = hash;
        next[block] = NONE;
        relink(bucketOf(hash), NONE, block);
    }

    void release(int block) {
        if (--users[block] > 0) {
            return;
        }
        used--;
        if (stored[block]) {
            int newest = older[NONE];
            older[block] = newest;
            newer[block] = NONE;
            newer[newest] = block;
            older[NONE] = block;
        } else {
            makeEmpty(block);
        }
    }

    private void makeEmpty(int block) {
        stored[block] = false;
        next[block] = firstEmpty;
        firstEmpty = block;
        empty++;
    }

    private void leaveIdle(int block) {
        newer[older[block]] = newer[block];
        older[newer[block]] = older[block];
    }

    /** Points the bucket's link that leads to one block at another. */
    private void relink(int bucket, int from, int to) {
        int block = buckets[bucket];
        if (block == from) {
            buckets[bucket] = to;
            return;
        }
        while (next[block] != from) {
            block = next[block];
        }
        next[block] = to;
    }

    private int bucketOf(long hash) {
        return (int) hash & (buckets.length - 1);
    }
}
