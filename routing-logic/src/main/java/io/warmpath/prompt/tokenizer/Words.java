package io.warmpath.prompt.tokenizer;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/** Works on eight bytes at a time. */
final class Words {
    static final long LOW_BITS = 0x0101010101010101L;
    static final long HIGH_BITS = 0x8080808080808080L;
    /** An odd multiplier that spreads every input bit into the product's top bits. */
    static final long SPREAD = 0x9E3779B97F4A7C15L;

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    private Words() {}

    static long at(byte[] bytes, int index) {
        return (long) LONGS.get(bytes, index);
    }

    static int fourAt(byte[] bytes, int index) {
        return (int) INTS.get(bytes, index);
    }

    /** The first byte that is not ASCII, or {@code to}. */
    static int endOfAscii(byte[] bytes, int from, int to) {
        int i = from;
        while (i < to - 31
                && ((at(bytes, i + 24) | at(bytes, i) | at(bytes, i + 8) | at(bytes, i + 16)) & HIGH_BITS) == 0) {
            i += 32;
        }
        while (i < to && bytes[i] >= 0) {
            i++;
        }
        return i;
    }

    /** A quick unkeyed hash, for tables whose lookups do not slow down when a text is made to collide. */
    static int hash(byte[] bytes, int from, int to) {
        long hash = (long) to - from;
        int i = from;
        for (; i < to - 7; i += 8) {
            hash = Long.rotateLeft((hash ^ at(bytes, i)) * SPREAD, 29);
        }
        for (; i < to; i++) {
            hash = Long.rotateLeft(hash, 8) ^ (bytes[i] & 0xFF);
        }
        return (int) ((hash * SPREAD) >>> 40);
    }

    /** Whether the text has much in it that is not ASCII, by a sample of its words. */
    static boolean hasManyWideCharacters(byte[] bytes, int from, int to) {
        int balance = 0;
        for (int i = from; i < to - 7; i += 64) {
            balance += Long.bitCount(at(bytes, i) & HIGH_BITS) - 1;
        }
        return balance > 0;
    }

    /** The first index of {@code wanted}, or {@code to}. */
    static int indexOf(byte[] bytes, int from, int to, byte wanted) {
        long pattern = LOW_BITS * (wanted & 0xFF);
        int i = from;
        for (; i < to - 31; i += 32) {
            long any = zeroBytes(at(bytes, i) ^ pattern)
                    | zeroBytes(at(bytes, i + 8) ^ pattern)
                    | zeroBytes(at(bytes, i + 16) ^ pattern)
                    | zeroBytes(at(bytes, i + 24) ^ pattern);
            if ((any & HIGH_BITS) != 0) {
                break;
            }
        }
        for (; i < to - 7; i += 8) {
            long found = zeroBytes(at(bytes, i) ^ pattern) & HIGH_BITS;
            if (found != 0) {
                return i + (Long.numberOfTrailingZeros(found) >>> 3);
            }
        }
        while (i < to && bytes[i] != wanted) {
            i++;
        }
        return i;
    }

    /** Sets the high bit of the first zero byte, and of none before it. */
    private static long zeroBytes(long word) {
        return (word - LOW_BITS) & ~word;
    }
}
