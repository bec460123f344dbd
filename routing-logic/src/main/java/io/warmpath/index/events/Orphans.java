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
 * Places a worker's GPU stores whose parent we never saw, as happens after joining late or losing events.
 *
 * <p>Such a store is never taken for the start of a prompt. It waits, with its descendants, until some store in the same
 * tree proves to continue a prompt that we routed. That prompt's keys then name every block above the store, and
 * through them all that were waiting. For the index's writer only.
 */
final class Orphans {
    /** In blocks of 16 bytes. Past this, the stores that have waited longest are given up. */
    private static final int MAX_WAITING = 1 << 19;

    private static final int STORE_OVERHEAD = 12;
    private static final int MIN_SHARED_TOKENS = 8;

    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Store(long[] handles, long[] contents) {
        int weight() {
            return handles.length + STORE_OVERHEAD;
        }
    }

    private record Named(long handle, long key) {}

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

    void add(long parent, long[] handles, long[] contents, int blockSize) {
        for (int i = 0; i < handles.length; i++) {
            gpu.addUnplaced(handles[i], i == 0 ? parent : handles[i - 1]);
        }
        Store store = new Store(handles, contents);
        waitingByParent.computeIfAbsent(parent, unused -> new ArrayList<>(1)).add(store);
        waitingWeight += store.weight();

        // Had the parent been a block with a known handle, the engine would have named that handle.
        RecentPrompts.Prefix above = recent.continuedBy(
                contents, (MIN_SHARED_TOKENS - 1) / blockSize + 1, key -> !gpu.holds(key) || inferred.contains(key));
        if (above != null) {
            nameAncestors(parent, above);
        }
        while (waitingWeight > MAX_WAITING) {
            takeWaiting(waitingByParent.keySet().iterator().next());
        }
    }

    /** Call when a block's key becomes known, to place whatever waits below it. */
    void named(long handle, long key) {
        if (waitingByParent.isEmpty() || !waitingByParent.containsKey(handle)) {
            return;
        }
        Deque<Named> parents = new ArrayDeque<>(List.of(new Named(handle, key)));
        while (!parents.isEmpty()) {
            Named parent = parents.pop();
            for (Store store : takeWaiting(parent.handle())) {
                long childKey = parent.key();
                for (int i = 0; i < store.handles().length; i++) {
                    childKey = BlockHasher.child(childKey, store.contents()[i]);
                    gpu.place(store.handles()[i], childKey);
                    parents.push(new Named(store.handles()[i], childKey));
                }
            }
        }
    }

    /** Call when a block's last copy has left the GPU. */
    void removed(long handle) {
        inferred.removed(handle);
        if (waitingWeight > 0 && !gpu.hasUnplaced()) {
            forgetWaiting();
        }
    }

    void clear() {
        inferred.clear();
        forgetWaiting();
    }

    /** Climbs through unplaced blocks to the first handle that was never stored, which anchors the rest. */
    private void nameAncestors(long parent, RecentPrompts.Prefix above) {
        long[] keys = above.keys();
        long[] handles = new long[above.length()];
        int top = above.length() - 1;
        handles[top] = parent;
        for (OptionalLong next = gpu.parentOfUnplaced(parent);
                next.isPresent();
                next = gpu.parentOfUnplaced(handles[top])) {
            if (top == 0) {
                return; // The store has more ancestors than the prompt has blocks, so the likeness was chance.
            }
            handles[--top] = next.getAsLong();
        }
        if (gpu.keyOf(handles[top]) == 0) {
            gpu.add(handles[top], keys[top]);
            inferred.infer(handles[top], keys, top);
        }
        for (int i = top; i < handles.length; i++) {
            gpu.place(handles[i], keys[i]);
            named(handles[i], keys[i]);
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
