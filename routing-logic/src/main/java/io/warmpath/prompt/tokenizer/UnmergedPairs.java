package io.warmpath.prompt.tokenizer;

import java.util.Arrays;

/** Finds pre-tokens for a model that has no split pattern: text is cut between two bytes that no merge joins. */
final class UnmergedPairs implements PreTokenFinder {
    /** 1 or 0, by a pair of bytes, so that scanning needs no branch. */
    private final byte[] cuts = new byte[1 << 16];

    UnmergedPairs(BpeVocabulary vocabulary, boolean cutsBeforeSpaces) {
        Arrays.fill(cuts, (byte) 1);
        int[] merges = vocabulary.merges();
        for (int i = 0; i < merges.length; i += 3) {
            byte[] left = vocabulary.tokens()[merges[i]];
            byte[] right = vocabulary.tokens()[merges[i + 1]];
            if (left.length > 0 && right.length > 0 && !(cutsBeforeSpaces && right[0] == ' ')) {
                cuts[pair(left[left.length - 1], right[0])] = 0;
            }
        }
    }

    boolean cutsAt(byte[] text, int at) {
        return cuts[pair(text[at - 1], text[at])] != 0;
    }

    @Override
    public int scan(byte[] text, int from, int to, int[] bounds) {
        // No pre-token is empty, so those that start before this limit fit.
        int limit = from + Math.min(to - from, bounds.length - 1);
        int count = 1;
        bounds[0] = from;
        for (int i = from + 1; i < limit; i++) {
            bounds[count] = i;
            count += cuts[pair(text[i - 1], text[i])];
        }
        int end = limit;
        while (end < to && !cutsAt(text, end)) {
            end++;
        }
        bounds[count] = end;
        return count;
    }

    private static int pair(byte left, byte right) {
        return (left & 0xFF) << 8 | (right & 0xFF);
    }
}
