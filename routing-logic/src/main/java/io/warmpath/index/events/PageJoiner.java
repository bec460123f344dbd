package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import io.warmpath.index.LruMap;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Joins an engine's small pages, such as SGLang's single tokens, into the blocks that we index, so that the index's size
 * does not depend on the page size. A block is known by the engine hash of its last page. Needs the index's write lock.
 *
 * <p>A store event may begin in the middle of a block. If it continues an earlier event, we have kept that event's last
 * tokens. If it branches off elsewhere, its parent is a page that we did not keep. We then find where our blocks begin in it from the prompts that were recently routed to the worker: by taking it for the end of one, or else by looking for its tokens in them.
 */
final class PageJoiner {
    static final int MAX_TAILS = 1024;
    static final int BYTES_PER_TAIL = 600;

    /** Each try searches all recent prompts, so a run that none contains is given up until another prompt is routed. */
    private static final int TRIES_PER_PROMPT = 4;

    /** A longer event has whole blocks that {@link #align} can look for. */
    private static final int SHORT_EVENT_BLOCKS = 4;

    private static final int FEWEST_COMPARED_TOKENS = 4;

    /** The pages after the last whole block of a run of stores. */
    private static final class Tail {
        final int[] tokens;

        /** The engine hash of the page before {@link #tokens}, then of each page in it. */
        final long[] engineHashes;

        /** The key of the block before {@link #tokens}; 0 while we do not know where blocks begin. */
        long key;

        long extras;
        int pages;

        /** All of the run that has come while {@link #key} was 0. */
        int unalignedPages;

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
    private final OffloadedBlocks offloaded;
    private final StoreBoundaries boundaries;
    private final RecentPrompts recent;
    private final Orphans orphans;
    private final Map<Long, Tail> tailByLastPage = new LruMap<>(MAX_TAILS);

    PageJoiner(
            BlockHasher hasher,
            TierBlocks gpu,
            OffloadedBlocks offloaded,
            StoreBoundaries boundaries,
            RecentPrompts recent,
            Orphans orphans) {
        this.offloaded = offloaded;
        this.boundaries = boundaries;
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
            tail = new Tail(offloaded.keyOf(known), known, perBlock, pageSize);
        }
        boundaries.stored(tail.key, 0, gpu);
        for (int i = tail.key == 0 ? alignAsEndOfPrompt(stored, tail, blockSize) : 0; i < pages.length; i++) {
            System.arraycopy(stored.tokens(), i * pageSize, tail.tokens, tail.pages * pageSize, pageSize);
            tail.engineHashes[++tail.pages] = pages[i];
            tail.unalignedPages += tail.key == 0 ? 1 : 0;
            tail.extras = 31 * tail.extras + (stored.extras() == null ? 0 : stored.extras()[i]);
            long loadedKey = tail.key == 0 ? offloaded.keyOf(pages[i]) : 0;
            if (loadedKey != 0) {
                // It comes back from a lower tier, which knows that a block ends with this page.
                gpu.add(pages[i], loadedKey);
                tail.key = loadedKey;
                tail.extras = 0;
                tail.drop(tail.pages, pageSize);
            } else if (tail.key == 0 && tail.pages == 2 * perBlock) {
                align(tail, perBlock, pageSize);
            }
            while (tail.key != 0 && tail.pages >= perBlock) {
                tail.key = BlockHasher.child(tail.key, hasher.content(tail.tokens, 0, blockSize) ^ tail.extras);
                tail.extras = 0;
                gpu.add(tail.engineHashes[perBlock], tail.key);
                tail.drop(perBlock, pageSize);
            }
        }
        boundaries.stored(0, tail.key, gpu);
        tailByLastPage.put(pages[pages.length - 1], tail);
    }

    /**
     * An engine stores the new part of a prompt once it has computed it, so the event's length tells where it begins. With Mamba
     * layers it waits for the output too. A short event is therefore also tried as one that runs past its prompt.
     *
     * @return how many pages that has used up
     */
    private int alignAsEndOfPrompt(StoredBlocks stored, Tail tail, int blockSize) {
        int pageSize = stored.blockSize();
        int[] tokens = stored.tokens();
        int fewest = tokens.length < SHORT_EVENT_BLOCKS * blockSize
                ? Math.min(tokens.length, FEWEST_COMPARED_TOKENS)
                : tokens.length;
        List<RecentPrompts.Prefix> prompts = recent.latest();
        for (int inPrompt = tokens.length; inPrompt >= fewest; inPrompt -= pageSize) {
            for (RecentPrompts.Prefix prompt : prompts) {
                int start = prompt.tokens() / pageSize * pageSize - inPrompt;
                int block = start / blockSize;
                if (start > 0
                        && (block == prompt.length() || (block < prompt.length() && !gpu.holds(prompt.keys()[block])))
                        && holdsBlocksBefore(prompt, start - tail.unalignedPages * pageSize, blockSize)
                        && (inPrompt == tokens.length
                                || comparableTokens(prompt, start, blockSize) >= FEWEST_COMPARED_TOKENS)
                        && (block < prompt.length() || gpu.holds(prompt.lastKey()))
                        && continues(prompt, start, tokens, blockSize)) {
                    return beginWithin(prompt, start, stored, tail, blockSize);
                }
            }
        }
        return 0;
    }

    private int beginWithin(RecentPrompts.Prefix prompt, int start, StoredBlocks stored, Tail tail, int blockSize) {
        int block = start / blockSize;
        boundaries.stored(block == 0 ? 0 : prompt.keys()[block - 1], 0, gpu);
        tail.extras = 0;
        if (block == prompt.length()) {
            tail.key = prompt.lastKey();
            tail.pages = start % blockSize / stored.blockSize();
            System.arraycopy(prompt.lastTokens(), 0, tail.tokens, 0, start % blockSize);
            return 0;
        }
        int pages = ((block + 1) * blockSize - start) / stored.blockSize();
        tail.key = prompt.keys()[block];
        tail.drop(tail.pages, stored.blockSize());
        orphans.resolveAncestors(stored.engineHashes()[pages - 1], new RecentPrompts.Prefix(prompt.keys(), block + 1));
        return pages;
    }

    /** Of a block that is cut, only the prompt's last can be compared, since its tokens are kept. */
    private static int comparableTokens(RecentPrompts.Prefix prompt, int start, int blockSize) {
        return prompt.tokens() - Math.max(start, Math.min(prompt.length(), start / blockSize + 1) * blockSize);
    }

    /** Whether tokens from this position on can be the rest of the prompt. */
    private boolean continues(RecentPrompts.Prefix prompt, int start, int[] tokens, int blockSize) {
        long[] keys = prompt.keys();
        int first = start / blockSize + 1;
        for (int block = first; block < prompt.length(); block++) {
            if (BlockHasher.child(keys[block - 1], hasher.content(tokens, block * blockSize - start, blockSize))
                    != keys[block]) {
                return false;
            }
        }
        int lastBlockAt = prompt.length() * blockSize;
        int[] last = prompt.lastTokens();
        int from = Math.max(start, lastBlockAt);
        int to = Math.min(lastBlockAt + last.length, start + tokens.length);
        return from < to
                ? Arrays.equals(last, from - lastBlockAt, to - lastBlockAt, tokens, from - start, to - start)
                : start < lastBlockAt;
    }

    /** The same text under another salt has the same contents, but its start is not on the worker. */
    private boolean holdsBlocksBefore(RecentPrompts.Prefix prompt, int runStart, int blockSize) {
        return runStart > 0 && (runStart < blockSize || gpu.holds(prompt.keys()[runStart / blockSize - 1]));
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
                boundaries.stored(tail.key, 0, gpu);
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
