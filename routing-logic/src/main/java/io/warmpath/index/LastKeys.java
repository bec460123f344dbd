package io.warmpath.index;

/** The keys of a conversation's last turn, so that the next turn hashes only its new blocks. Not thread-safe. */
public final class LastKeys {
    private long[] keys = {};
    private long root;
    private int blockSize;
    private int unchangedTokens;

    /** Notes that the sequence may now differ after this many tokens. */
    public void changedAfter(int tokens) {
        unchangedTokens = Math.min(unchangedTokens, tokens);
    }

    public long bytesHeld() {
        return (long) Long.BYTES * keys.length;
    }

    /** Copies the keys that are still valid into {@code next}, which the caller must complete, and returns how many. */
    int passOn(long[] next, long nextRoot, int nextBlockSize) {
        int count =
                root == nextRoot && blockSize == nextBlockSize ? Math.min(unchangedTokens / blockSize, next.length) : 0;
        System.arraycopy(keys, 0, next, 0, count);
        keys = next;
        root = nextRoot;
        blockSize = nextBlockSize;
        unchangedTokens = next.length * blockSize;
        return count;
    }
}
