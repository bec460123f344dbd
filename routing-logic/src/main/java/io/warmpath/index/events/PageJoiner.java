package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.LruMap;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;

/**
 * Joins an engine's small pages, such as SGLang's single tokens, into the blocks that we index, so that the index's size
 * does not depend on the page size. A block is known by the engine hash of its last page. Needs the index's write lock.
 *
 * <p>A store event may begin in the middle of a block. If it continues an earlier event, we have kept that event's last
 * tokens. If it branches off elsewhere, its parent is a page that we did not keep. We then find where our blocks begin in it
 * by looking for its tokens in the prompts that were recently routed to the worker.
 */
final class PageJoiner {
    static final int MAX_TAILS = 1024;
    static final int BYTES_PER_TAIL = 600;

    /** Each try searches all recent prompts, so a run that none contains is given up until another prompt is routed. */
    private static final int TRIES_PER_PROMPT = 4;

    /** The pages after the last whole block of a run of stores. */
    private static final class Tail {
        final int[] tokens;

        /** The engine hash of the page before {@link #tokens}, then of each page in it. */
        final long[] engineHashes;

        /** The key of the block before {@link #tokens}; 0 while we do not know where blocks begin. */
        long key;

        long extras;
        int pages;
        int tries;
        long triedAtPrompt;

        Tail(long key, long parent, int pagesPerBlock, int pageSize) {
            this.key = key;
            this.tokens = new int[2 * pagesPerBlock * pageSize];
            this.engineHashes = new long[2 * pagesPerBlock + 1];
            engineHashes[0] = parent;
        }

        void drop(int count, int pageSize) {
            pages -= count;
            System.arraycopy(tokens, count * pageSize, tokens, 0, pages * pageSize);
            System.arraycopy(engineHashes, count, engineHashes, 0, pages + 1);
        }
    }

    private final BlockHasher hasher;
    private final TierBlocks gpu;
    private final RecentPrompts recent;
    private final Orphans orphans;
    private final Map<Long, Tail> tailByLastPage = new LruMap<>(MAX_TAILS);

    PageJoiner(BlockHasher hasher, TierBlocks gpu, RecentPrompts recent, Orphans orphans) {
        this.hasher = hasher;
        this.gpu = gpu;
        this.recent = recent;
        this.orphans = orphans;
    }

    void store(StoredBlocks stored, int blockSize) {
        int pageSize = stored.blockSize();
        int perBlock = blockSize / pageSize;
        long[] pages = stored.engineHashes();
        Long parent = stored.parent();
        Tail tail = parent == null
                ? new Tail(hasher.root(stored.adapter(), stored.salt()), 0, perBlock, pageSize)
                : tailByLastPage.remove(parent);
        if (tail == null) {
            long known = Objects.requireNonNull(parent);
            tail = new Tail(gpu.keyOf(known), known, perBlock, pageSize);
        }
        for (int i = 0; i < pages.length; i++) {
            System.arraycopy(stored.tokens(), i * pageSize, tail.tokens, tail.pages * pageSize, pageSize);
            tail.engineHashes[++tail.pages] = pages[i];
            tail.extras = 31 * tail.extras + (stored.extras() == null ? 0 : stored.extras()[i]);
            if (tail.key == 0 && tail.pages == 2 * perBlock) {
                align(tail, perBlock, pageSize);
            }
            while (tail.key != 0 && tail.pages >= perBlock) {
                tail.key = BlockHasher.child(tail.key, hasher.content(tail.tokens, 0, blockSize) ^ tail.extras);
                tail.extras = 0;
                gpu.add(tail.engineHashes[perBlock], tail.key);
                tail.drop(perBlock, pageSize);
            }
        }
        tailByLastPage.put(pages[pages.length - 1], tail);
    }

    /** Tries each page of the first block's length as the start of a block. */
    private void align(Tail tail, int perBlock, int pageSize) {
        if (tail.triedAtPrompt != recent.added()) {
            tail.triedAtPrompt = recent.added();
            tail.tries = 0;
        }
        if (tail.tries < TRIES_PER_PROMPT) {
            tail.tries++;
            long[] contents = new long[perBlock];
            Arrays.setAll(contents, start -> hasher.content(tail.tokens, start * pageSize, perBlock * pageSize));
            RecentPrompts.Found found = recent.find(contents, key -> !gpu.holds(key));
            if (found != null) {
                orphans.resolveAncestors(tail.engineHashes[found.alternative()], found.before());
                tail.key = found.before().lastKey();
                tail.drop(found.alternative(), pageSize);
                return;
            }
        }
        tail.drop(perBlock, pageSize);
    }

    long bytes() {
        return (long) tailByLastPage.size() * BYTES_PER_TAIL;
    }

    void clear() {
        tailByLastPage.clear();
    }
}
