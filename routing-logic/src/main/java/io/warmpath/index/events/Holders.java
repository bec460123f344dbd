package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** An immutable set of worker slots, shared by all the keys that exactly those workers hold. */
final class Holders {
    static final Holders NONE = new Holders(new long[0]);

    private final long[] words;

    private Holders(long[] words) {
        this.words = words;
    }

    boolean contains(int slot) {
        return (word(slot >>> 6) & (1L << slot)) != 0;
    }

    long word(int index) {
        return index < words.length ? words[index] : 0;
    }

    long[] copyOfWords() {
        return words.clone();
    }

    /** This set with the slot added if it was absent, and removed if it was present. */
    Holders toggled(int slot) {
        BitSet slots = BitSet.valueOf(words);
        slots.flip(slot);
        return new Holders(slots.toLongArray());
    }

    boolean isEmpty() {
        return words.length == 0;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Holders that && Arrays.equals(words, that.words);
    }

    @Override
    public int hashCode() {
        long hash = 0;
        for (long word : words) {
            hash = BlockHasher.mix(hash + word + 1);
        }
        return (int) hash;
    }
}
