package io.warmpath.index.events;

import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.LongUnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A hybrid model's window and Mamba groups, which keep only some blocks of a prefix. A hit can end only where each of
 * them still has the blocks that it needs. Any thread may call {@link #usableBlocks}; the rest need the index's write lock.
 *
 * <p>A block's engine hash is the same in every group, so these groups borrow their keys from the full-attention one. Where
 * their blocks are smaller than its, only those that end with one of its blocks are seen.
 */
final class SparseGroups {
    static final int MAX_GROUPS = 64;

    /** A group that needs the blocks of the last {@code neededTokens}. */
    private record Group(int index, int blockSize, int neededTokens, boolean isWindow, TierBlocks blocks) {}

    private final IntFunction<TierBlocks> newBlocks;
    private volatile List<Group> groups = List.of();

    SparseGroups(IntFunction<TierBlocks> newBlocks) {
        this.newBlocks = newBlocks;
    }

    boolean isEmpty() {
        return groups.isEmpty();
    }

    /** The window is 0 for a Mamba group. A hash whose key is not known yet gets 0 from {@code keyOf}. */
    void store(int index, int blockSize, int window, long[] engineHashes, LongUnaryOperator keyOf) {
        Group group = find(index);
        if (group == null) {
            int neededBlocks = Math.max(1, (window - 2) / blockSize + 1);
            group = new Group(index, blockSize, neededBlocks * blockSize, window > 0, newBlocks.apply(index));
            groups = Stream.concat(groups.stream(), Stream.of(group)).toList();
        }
        for (long engineHash : engineHashes) {
            long key = keyOf.applyAsLong(engineHash);
            if (key == 0) {
                group.blocks().addUnresolved(engineHash, 0);
            } else {
                group.blocks().add(engineHash, key);
            }
        }
    }

    /** False if this is not one of these groups. */
    boolean remove(int index, long[] engineHashes) {
        Group group = find(index);
        if (group != null) {
            Arrays.stream(engineHashes).forEach(group.blocks()::remove);
        }
        return group != null;
    }

    void resolve(long engineHash, long key) {
        for (Group group : groups) {
            group.blocks().resolve(engineHash, key);
        }
    }

    long engineHashCount() {
        long count = 0;
        for (Group group : groups) {
            count += group.blocks().engineHashCount();
        }
        return count;
    }

    void clear() {
        groups.forEach(group -> group.blocks().clear());
    }

    void reset() {
        clear();
        groups = List.of();
    }

    /** The longest hit within a full-attention match of this many blocks. A drafter needs the block after a window too. */
    int usableBlocks(long[] keys, int matched, int blockSize, boolean drafts) {
        List<Group> all = groups;
        int step = 1;
        for (Group group : all) {
            int own = group.blockSize() / gcd(group.blockSize(), blockSize);
            step = step / gcd(step, own) * own;
        }
        int end = Math.max(0, matched - (drafts ? 1 : 0)) / step * step;
        for (int agreeing = 0, i = 0; end > 0 && agreeing < all.size(); i = (i + 1) % all.size()) {
            Group group = all.get(i);
            boolean lacksNext = drafts
                    && group.isWindow()
                    && group.blockSize() == blockSize
                    && !group.blocks().holds(keys[end]);
            int gap = lacksNext ? end : lastGap(group, keys, end, blockSize, step);
            agreeing = gap == 0 ? agreeing + 1 : 0;
            end = gap == 0 ? end : gap - step;
        }
        return end;
    }

    /** The last boundary, in blocks, that the group needs for a hit up to {@code end} and lacks; 0 if there is none. */
    private static int lastGap(Group group, long[] keys, int end, int blockSize, int step) {
        for (int boundary = end;
                boundary > 0 && (long) (end - boundary) * blockSize < group.neededTokens();
                boundary -= step) {
            if (!group.blocks().holds(keys[boundary - 1])) {
                return boundary;
            }
        }
        return 0;
    }

    private @Nullable Group find(int index) {
        for (Group group : groups) {
            if (group.index() == index) {
                return group;
            }
        }
        return null;
    }

    static int gcd(int first, int second) {
        return second == 0 ? first : gcd(second, first % second);
    }
}
