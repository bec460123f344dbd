package io.warmpath.prompt.tokenizer;

import java.util.Arrays;

/**
 * Finds places inside a pre-token that no merge can cross. Immutable.
 *
 * <p>A merge only makes tokens of the vocabulary, so two characters stay apart unless some token has an end of the
 * first before a start of the second. Chinese has no spaces, and its pre-tokens are whole clauses that never repeat,
 * but their parts between such seams do. Only places before a character of several bytes are tried.
 */
final class Seams {
    private static final int BITS = 20;

    /** A place is known by at most this many bytes on each side. */
    private static final int SIDE_BYTES = 3;

    /** The places inside tokens. Hashed, so a collision can only hide a seam. */
    private final long[] joints = new long[1 << (BITS - 6)];

    /** The places where a token holds only part of a side: by the byte before and the byte after, a bit for the next. */
    private final long[] partialJoints = new long[1 << 14];

    Seams(byte[][] tokens) {
        for (byte[] token : tokens) {
            for (int at = 1; at < token.length; at++) {
                if ((token[at] & 0xC0) == 0xC0) {
                    addJoint(token, at);
                }
            }
        }
    }

    private void addJoint(byte[] token, int at) {
        byte[] padded = new byte[SIDE_BYTES + token.length + Long.BYTES];
        Arrays.fill(padded, (byte) 0x80);
        System.arraycopy(token, 0, padded, SIDE_BYTES, token.length);
        long around = Words.at(padded, at);
        if (token.length - at < bytesAfter(around) || at < bytesBefore(around)) {
            partialJoints[partialJoint(around)] |= token.length - at == 1 ? -1 : 1L << nextByte(around);
        } else {
            joints[joint(around) >>> 6] |= 1L << joint(around);
        }
    }

    /** Appends the seams in {@code [from, to)} to the {@code count} offsets in {@code seams}, and returns their new count. */
    int find(byte[] text, int from, int to, int[] seams, int count) {
        int found = count;
        int end = Math.min(to, text.length - (Long.BYTES - SIDE_BYTES) + 1);
        for (int at = Math.max(from, SIDE_BYTES); at < end; ) {
            long around = Words.at(text, at - SIDE_BYTES);
            int width = Integer.numberOfLeadingZeros(~(int) around);
            if (width < 2) {
                at++;
                continue;
            }
            int joint = joint(around);
            long joined = joints[joint >>> 6] >>> joint | partialJoints[partialJoint(around)] >>> nextByte(around);
            // A branch on the result would be mispredicted too often.
            seams[found] = at;
            found += (int) ~joined & 1;
            at += width;
        }
        return found;
    }

    private static int bytesBefore(long around) {
        int isWide = (int) (around >>> 23) & 1;
        int continuesTwice = (int) (~around >>> 14) & 1;
        return 1 + isWide + (isWide & continuesTwice);
    }

    private static int bytesAfter(long around) {
        return 2 + ((int) (around >>> 29) & 1);
    }

    private static int joint(long around) {
        long bytes = around
                << (Byte.SIZE * (Long.BYTES - SIDE_BYTES - bytesAfter(around)))
                >>> (Byte.SIZE * (Long.BYTES - bytesBefore(around) - bytesAfter(around)));
        return (int) ((bytes * Words.SPREAD) >>> (Long.SIZE - BITS));
    }

    private static int partialJoint(long around) {
        return (int) (around >>> 16) & 0x3FFF;
    }

    private static int nextByte(long around) {
        return (int) (around >>> 32) & 0x3F;
    }
}
