package io.warmpath.index;

import com.dynatrace.hash4j.hashing.Hasher64;
import com.dynatrace.hash4j.hashing.Hashing;
import java.nio.ByteBuffer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Hashes a prompt's blocks into <em>keys</em>, our own block hashes, which every index uses. Key {@code i} stands for
 * the adapter, the salt and all of blocks {@code 0..i}, and is never 0. An engine's hash of the same block, its
 * <em>engine hash</em>, is a different number that we cannot compute.
 *
 * <p>Keys depend on secrets drawn at construction, so a client cannot craft a prompt that collides with another
 * client's keys, or that fills one bucket of a table. A block's content is hashed apart from its parent, which lets the
 * index keep a block whose parent it learns later. Immutable.
 */
public final class BlockHasher {
    private final long tokenSeed;
    private final long tokenMask;
    private final long tableSeed;
    private final Hasher64 bytes;

    public BlockHasher(RandomGenerator random) {
        this.tokenSeed = random.nextLong();
        this.tokenMask = random.nextLong();
        this.tableSeed = random.nextLong();
        this.bytes = Hashing.komihash5_0(random.nextLong());
    }

    /** One key for each full block of {@code ids[0..length)}. */
    public long[] ofTokens(int[] ids, int length, int blockSize, @Nullable String adapter, @Nullable String salt) {
        return ofTokens(ids, length, blockSize, adapter, salt, null);
    }

    /** The same, hashing only the blocks that have changed since {@code last}. */
    public long[] ofTokens(
            int[] ids,
            int length,
            int blockSize,
            @Nullable String adapter,
            @Nullable String salt,
            @Nullable LastKeys last) {
        long[] keys = new long[length / blockSize];
        long root = root(adapter, salt);
        int known = last == null ? 0 : last.passOn(keys, root, blockSize);
        long key = known == 0 ? root : keys[known - 1];
        for (int i = known; i < keys.length; i++) {
            key = child(key, content(ids, i * blockSize, blockSize));
            keys[i] = key;
        }
        return keys;
    }

    /** One key for each full block of the buffer's remaining bytes. The buffer's position stays. */
    public long[] ofText(ByteBuffer arrayBacked, int blockBytes, @Nullable String adapter, @Nullable String salt) {
        byte[] text = arrayBacked.array();
        int start = arrayBacked.arrayOffset() + arrayBacked.position();
        long[] keys = new long[arrayBacked.remaining() / blockBytes];
        long key = root(adapter, salt);
        for (int i = 0; i < keys.length; i++) {
            key = child(key, bytes.hashBytesToLong(text, start + i * blockBytes, blockBytes));
            keys[i] = key;
        }
        return keys;
    }

    /** The parent of a first block. Engines treat an empty salt as none. */
    public long root(@Nullable String adapter, @Nullable String salt) {
        return bytes.hashStream()
                .putString(adapter == null ? "" : adapter)
                .putString(salt == null ? "" : salt)
                .getAsLong();
    }

    /** Folds four tokens per multiplication, as wyhash folds bytes. */
    public long content(int[] ids, int from, int count) {
        long state = tokenSeed;
        int end = from + count;
        int i = from;
        for (; i + 4 <= end; i += 4) {
            state = fold(pack(ids[i], ids[i + 1]) ^ tokenMask, pack(ids[i + 2], ids[i + 3]) ^ state);
        }
        for (; i < end; i++) {
            state = fold(ids[i] ^ tokenMask, state);
        }
        return state;
    }

    /** The secret seed of the hash tables whose keys an engine chooses. */
    public long tableSeed() {
        return tableSeed;
    }

    public static long child(long parent, long content) {
        long key = mix(parent + content);
        return key == 0 ? 1 : key;
    }

    /** The content that {@link #child} made this key of. It undoes {@link #mix}, step by step. */
    public static long contentOf(long parent, long key) {
        long value = (key ^ (key >>> 31) ^ (key >>> 62)) * 0x319642b2d24d8ec3L;
        value = (value ^ (value >>> 27) ^ (value >>> 54)) * 0x96de1b173f119089L;
        return (value ^ (value >>> 30) ^ (value >>> 60)) - parent;
    }

    /** The SplitMix64 finaliser. */
    public static long mix(long value) {
        long mixed = (value ^ (value >>> 30)) * 0xbf58476d1ce4e5b9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94d049bb133111ebL;
        return mixed ^ (mixed >>> 31);
    }

    private static long pack(int low, int high) {
        return Integer.toUnsignedLong(low) | ((long) high << 32);
    }

    private static long fold(long a, long b) {
        return (a * b) ^ Math.multiplyHigh(a, b);
    }
}
