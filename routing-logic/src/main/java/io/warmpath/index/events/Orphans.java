package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;

/**
 * Finds the keys of a worker's GPU blocks whose parent we never saw, as happens after joining late or losing events.
 *
 * <p>A store event with an unknown parent is never taken for the start of a prompt. It waits, with its descendants,
 * until the tokens of one waiting store match the middle of a prompt that we routed to the worker. That prompt gives
 * the keys of all blocks before the match, and those keys resolve the waiting stores. Needs the index's write lock.
 */
final class Orphans {
    /** In blocks of 16 bytes. Past this, the stores that have waited longest are given up. */
    private static final int MAX_WAITING = 1 << 19;

    private static final int STORE_OVERHEAD = 12;
    private static final int MIN_SHARED_TOKENS = 8;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Store(long[] engineHashes, long[] contents) {
        int weight() {
            return engineHashes.length + STORE_OVERHEAD;
        }
    }

    private record Resolved(long engineHash, long key) {}

    private final TierBlocks gpu;
    private final RecentPrompts recent;
    private final InferredPrefixes inferred;
    private final Map<Long, List<Store>> waitingByParent = new LinkedHashMap<>();
    private int waitingWeight;

    Orphans(TierBlocks gpu, RecentPrompts recent) {
        this.gpu = gpu;
        this.recent = recent;
        this.inferred = new InferredPrefixes(gpu);
    }

    void add(long parent, long[] engineHashes, long[] contents, int blockSize) {
        for (int i = 0; i < engineHashes.length; i++) {
            gpu.addUnresolved(engineHashes[i], i == 0 ? parent : engineHashes[i - 1]);
        }
        Store store = new Store(engineHashes, contents);
        waitingByParent.computeIfAbsent(parent, unused -> new ArrayList<>(1)).add(store);
        waitingWeight += store.weight();

        // The parent's engine hash is unknown, so the parent is not a block that events have announced.
        RecentPrompts.Prefix above = recent.continuedBy(
                contents, (MIN_SHARED_TOKENS - 1) / blockSize + 1, key -> !gpu.holds(key) || inferred.contains(key));
        if (above != null) {
            resolveAncestors(parent, above);
        }
        while (waitingWeight > MAX_WAITING) {
            takeWaiting(waitingByParent.keySet().iterator().next());
        }
    }

    /** Call when a block's key becomes known, to resolve the stores that wait for it. */
    void resolved(long engineHash, long key) {
        if (waitingByParent.isEmpty() || !waitingByParent.containsKey(engineHash)) {
            return;
        }
        Deque<Resolved> parents = new ArrayDeque<>(List.of(new Resolved(engineHash, key)));
        while (!parents.isEmpty()) {
            Resolved parent = parents.pop();
            for (Store store : takeWaiting(parent.engineHash())) {
                long childKey = parent.key();
                for (int i = 0; i < store.engineHashes().length; i++) {
                    childKey = BlockHasher.child(childKey, store.contents()[i]);
                    gpu.resolve(store.engineHashes()[i], childKey);
                    parents.push(new Resolved(store.engineHashes()[i], childKey));
                }
            }
        }
    }

    /** Call when a block's last copy has left the GPU. */
    void removed(long engineHash) {
        inferred.removed(engineHash);
        if (waitingWeight > 0 && !gpu.hasUnresolved()) {
            forgetWaiting();
        }
    }

    long bytes() {
        return 16L * waitingWeight + 100L * inferred.size();
    }

    void clear() {
        inferred.clear();
        forgetWaiting();
    }

    /** Climbs through unresolved blocks to the first engine hash that was never stored, which anchors the rest. */
    void resolveAncestors(long parent, RecentPrompts.Prefix above) {
        long[] keys = above.keys();
        long[] engineHashes = new long[above.length()];
        int top = above.length() - 1;
        engineHashes[top] = parent;
        for (OptionalLong next = gpu.parentOfUnresolved(parent);
                next.isPresent();
                next = gpu.parentOfUnresolved(engineHashes[top])) {
            if (top == 0) {
                return; // The store has more ancestors than the prompt has blocks, so the match was a coincidence.
            }
            engineHashes[--top] = next.getAsLong();
        }
        if (gpu.keyOf(engineHashes[top]) == 0) {
            gpu.add(engineHashes[top], keys[top]);
            inferred.infer(engineHashes[top], keys, top);
        }
        for (int i = top; i < engineHashes.length; i++) {
            gpu.resolve(engineHashes[i], keys[i]);
            resolved(engineHashes[i], keys[i]);
        }
    }

    private List<Store> takeWaiting(long parent) {
        List<Store> stores = Objects.requireNonNullElse(waitingByParent.remove(parent), List.of());
        for (Store store : stores) {
            waitingWeight -= store.weight();
        }
        return stores;
    }

    private void forgetWaiting() {
        waitingByParent.clear();
        waitingWeight = 0;
    }
}
