package io.warmpath.prompt.tokenizer;

/**
 * Finds places inside a pre-token that no merge can cross. Immutable.
 *
 * <p>A merge only makes tokens of the vocabulary, so two characters stay apart unless some token has an end of the
 * first before a start of the second. Chinese has no spaces, and its pre-tokens are whole clauses that never repeat,
 * but their parts between such seams do.
 */
final class Seams {
    private static final int BITS = 21;

    /** Hashed, so a collision can only hide a seam. */
    private final long[] joints = new long[1 << (BITS - 6)];

    /** The pairs of bytes around the joints that have a side cut short. Elsewhere only whole characters need trying. */
    private final boolean[] aroundPartialJoint = new boolean[1 << 16];

    /** Notes each place in the token where a character of several bytes starts. Both sides may be cut short. */
    void add(byte[] token) {
        for (int at = 1; at < token.length; at++) {
            if (startsWideCharacter(token[at])) {
                int start = startBefore(token, 0, at);
                int end = endAfter(token, at, token.length);
                aroundPartialJoint[bytesAround(token, at)] |=
                        continues(token[start]) || end - at < Integer.numberOfLeadingZeros(~token[at] << 24);
                int bit = bit(packed(token, start, at), packed(token, at, end));
                joints[bit >>> 6] |= 1L << bit;
            }
        }
    }

    /** The first seam after {@code from}, or {@code to}. */
    int next(byte[] text, int from, int to) {
        for (int at = from + 1; at < to; at++) {
            if (startsWideCharacter(text[at])
                    && !mayJoin(text, startBefore(text, from, at), at, endAfter(text, at, to))) {
                return at;
            }
        }
        return to;
    }

    private boolean mayJoin(byte[] text, int start, int at, int end) {
        if (!aroundPartialJoint[bytesAround(text, at)]) {
            int bit = bit(packed(text, start, at), packed(text, at, end));
            return (joints[bit >>> 6] >>> bit & 1) != 0;
        }
        long found = 0;
        for (int left = start; left < at; left++) {
            long before = packed(text, left, at);
            long after = 0;
            for (int right = at; right < end; right++) {
                after = after << Byte.SIZE | (text[right] & 0xFF);
                int bit = bit(before, after);
                found |= joints[bit >>> 6] >>> bit;
            }
        }
        return (found & 1) != 0;
    }

    private static int bytesAround(byte[] text, int at) {
        return (text[at - 1] & 0xFF) << 8 | (text[at] & 0xFF);
    }

    private static boolean startsWideCharacter(byte b) {
        return (b & 0xC0) == 0xC0;
    }

    private static boolean continues(byte b) {
        return (b & 0xC0) == 0x80;
    }

    private static int startBefore(byte[] text, int limit, int at) {
        int start = at - 1;
        while (start > limit && continues(text[start])) {
            start--;
        }
        return start;
    }

    private static int endAfter(byte[] text, int at, int limit) {
        int end = at + 1;
        while (end < limit && continues(text[end])) {
            end++;
        }
        return end;
    }

    private static long packed(byte[] text, int from, int to) {
        long bytes = 0;
        for (int i = from; i < to; i++) {
            bytes = bytes << Byte.SIZE | (text[i] & 0xFF);
        }
        return bytes;
    }

    private static int bit(long before, long after) {
        return (int) (((before << Integer.SIZE ^ after) * Words.SPREAD) >>> (Long.SIZE - BITS));
    }
}
