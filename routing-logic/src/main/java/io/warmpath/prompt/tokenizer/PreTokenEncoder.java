package io.warmpath.prompt.tokenizer;

import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Encodes text a batch of pre-tokens at a time: finds them, looks them up, merges those that are new, and appends all.
 * Each stage is one loop over the batch, so that its waits for memory overlap. Not thread-safe.
 */
final class PreTokenEncoder {
    /** A batch's pre-tokens start within this many bytes. Time is checked between batches. */
    private static final int BATCH = 16_384;

    private static final int PRIMED_TOKENS = 160_000;

    /** The value of a pre-token that is too long for the cache, and of the batch's end. */
    private static final long NOT_CACHED = -1;

    private final PreTokenFinder finder;
    private final BpeModel model;
    private final PreTokenCache cache;
    private final BatchMerger shortMerger;
    private final BpeMerger longMerger;

    private final int[] bounds = new int[BATCH];

    /** The bounds with the model's {@link Seams} among them. */
    private final int[] partBounds = new int[BATCH + 1];

    private final long[] values = new long[BATCH + 1];
    private final int[] missing = new int[BATCH];

    /** Which miss each pre-token in the {@link #shortMerger} is. */
    private final int[] merging = new int[BatchMerger.MAX_PRE_TOKENS];

    private final TokenBuffer merged = new TokenBuffer();

    private PreTokenEncoder(PreTokenFinder finder, BpeModel model, PreTokenCache cache) {
        this.finder = finder;
        this.model = model;
        this.cache = cache;
        shortMerger = new BatchMerger(model);
        longMerger = new BpeMerger(model);
    }

    /** Makes encoders whose caches already hold the vocabulary's commonest words, which have the lowest ids. */
    static Supplier<PreTokenEncoder> primed(PreTokenFinder finder, BpeModel model) {
        PreTokenCache cache = new PreTokenCache(BATCH, new SplittableRandom().nextLong());
        PreTokenEncoder first = new PreTokenEncoder(finder, model, cache);
        byte[] words = new byte[BATCH + PreTokenCache.MAX_BYTES];
        for (int id = Math.min(model.tokenCount(), PRIMED_TOKENS) - 1; id >= 0; ) {
            int count = 0;
            for (; id >= 0 && first.bounds[count] < BATCH - 1; id--) {
                if (model.length(id) > 0 && model.length(id) <= PreTokenCache.MAX_BYTES) {
                    first.bounds[count + 1] = model.copyToken(id, words, first.bounds[count]);
                    count++;
                }
            }
            first.findValues(words, first.bounds, count);
        }
        return () -> new PreTokenEncoder(finder, model, new PreTokenCache(cache));
    }

    /** Returns false when out of time. */
    boolean encode(byte[] text, int from, int to, TokenBuffer out, BooleanSupplier outOfTime) {
        for (int start = from; start < to; ) {
            int count = finder.scan(text, start, to, bounds);
            if (start > from && outOfTime.getAsBoolean()) {
                return false;
            }
            Seams seams = model.seams();
            boolean inTime = (seams != null && Words.hasManyWideCharacters(text, start, bounds[count]))
                    ? encodeInParts(text, count, seams, out, outOfTime)
                    : encodeBatch(text, bounds, count, out, outOfTime);
            if (!inTime) {
                return false;
            }
            start = bounds[count];
        }
        return true;
    }

    private boolean encodeInParts(byte[] text, int count, Seams seams, TokenBuffer out, BooleanSupplier outOfTime) {
        int[] parts = partBounds;
        int found = 0;
        for (int i = 0; i < count; i++) {
            parts[found++] = bounds[i];
            int end = bounds[i + 1];
            // Only the last pre-token can reach past the batch's bytes, and may then fill any number of batches.
            for (int at = bounds[i] + 1; at < end && text[end - 1] < 0; ) {
                int stop = at + Math.min(end - at, BATCH - found);
                found = seams.find(text, at, stop, parts, found);
                at = stop;
                if (at < end) {
                    if (!encodeBatch(text, parts, found - 1, out, outOfTime) || outOfTime.getAsBoolean()) {
                        return false;
                    }
                    parts[0] = parts[found - 1];
                    found = 1;
                }
            }
        }
        parts[found] = bounds[count];
        return encodeBatch(text, parts, found, out, outOfTime);
    }

    private boolean encodeBatch(byte[] text, int[] bounds, int count, TokenBuffer out, BooleanSupplier outOfTime) {
        findValues(text, bounds, count);
        values[count] = NOT_CACHED;
        for (int i = 0; ; i++) {
            i = PreTokenCache.appendPacked(values, i, out);
            if (i == count) {
                return true;
            } else if (values[i] != NOT_CACHED) {
                cache.appendFromRing(values[i], out);
            } else if (!longMerger.encode(text, bounds[i], bounds[i + 1], out, outOfTime)) {
                return false;
            }
        }
    }

    private void findValues(byte[] text, int[] bounds, int count) {
        int misses = cache.lookUp(text, bounds, count, values, missing);
        for (int miss = 0; miss < misses; miss++) {
            int from = bounds[missing[miss]];
            int to = bounds[missing[miss] + 1];
            if (to - from > PreTokenCache.MAX_BYTES) {
                values[missing[miss]] = NOT_CACHED;
            } else if (model.wholeToken(text, from, to) < 0 && shortMerger.add(text, from, to)) {
                merging[shortMerger.size() - 1] = miss;
            } else {
                longMerger.encode(text, from, to, merged, () -> false);
                keepMerged(miss);
            }
            if (shortMerger.size() == merging.length || miss == misses - 1) {
                mergeShort();
            }
        }
    }

    private void mergeShort() {
        shortMerger.mergeAll();
        for (int i = 0; i < shortMerger.size(); i++) {
            shortMerger.appendTo(merged, i);
            keepMerged(merging[i]);
        }
        shortMerger.clear();
    }

    private void keepMerged(int miss) {
        values[missing[miss]] = cache.put(miss, merged);
        merged.setSize(0);
    }
}
