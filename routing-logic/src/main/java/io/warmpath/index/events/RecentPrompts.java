package io.warmpath.index.events;

import io.warmpath.index.BlockHasher;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** The keys of prompts recently routed to one worker, to find the prompt that a store event continues. Thread-safe. */
final class RecentPrompts {
    private static final int LATEST = 32;

    /** Every so many prompts, one is kept for longer, so that some outlast even a deep queue at the engine. */
    private static final int LONG_KEPT_EVERY = 32;

    private static final int LONG_KEPT = 16;

    /**
     * The first {@code length} keys of a prompt.
     *
     * @param tokens the whole prompt's length, or 0 if that is not known exactly
     * @param lastTokens those after its last full block, if they are known
     */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Prefix(long[] keys, int length, int tokens, int[] lastTokens) {
        Prefix(long[] keys, int length) {
            this(keys, length, 0, new int[0]);
        }

        long lastKey() {
            return keys[length - 1];
        }
    }

    private final AtomicReferenceArray<@Nullable Prefix> prompts = new AtomicReferenceArray<>(LATEST + LONG_KEPT);
    private final AtomicLong added = new AtomicLong();

    /** Forgets the oldest prompts, but never this one, until at most {@code maxKeys} are kept. */
    void add(Prefix prompt, long maxKeys) {
        long number = added.getAndIncrement();
        prompts.set((int) (number % LATEST), prompt);
        if (number % LONG_KEPT_EVERY == 0) {
            prompts.set(LATEST + (int) (number / LONG_KEPT_EVERY % LONG_KEPT), prompt);
        }
        long kept = prompt.keys().length;
        for (int age = 1; age < prompts.length(); age++) {
            int place = age < LATEST ? Math.floorMod(number - age, LATEST) : age;
            Prefix older = prompts.get(place);
            kept += older == null ? 0 : older.keys().length;
            if (older != null && kept > maxKeys) {
                prompts.compareAndSet(place, older, null);
            }
        }
    }

    long added() {
        return added.get();
    }

    /** The latest prompts, newest first. */
    List<Prefix> latest() {
        long count = added.get();
        return LongStream.rangeClosed(1, LATEST)
                .mapToObj(age -> prompts.get(Math.floorMod(count - age, LATEST)))
                .filter(Objects::nonNull)
                .toList();
    }

    /** How many blocks a prompt has up to and including this one, or 0 if no prompt has it. */
    int blocksUpTo(long key) {
        for (int i = 0; i < prompts.length(); i++) {
            Prefix prompt = prompts.get(i);
            for (int at = 0; prompt != null && at < prompt.length(); at++) {
                if (prompt.keys()[at] == key) {
                    return at + 1;
                }
            }
        }
        return 0;
    }

    /** Where a block's content was found, and which of the alternatives it was. */
    record Found(Prefix before, int alternative) {}

    /** The one place at which a prompt has a block with any of these contents, or null if there is none or more than one. */
    @Nullable
    Found find(long[] alternatives, LongPredicate isNew) {
        // Most contents are ruled out by their lowest ten bits.
        BitSet possible = new BitSet();
        Arrays.stream(alternatives).forEach(content -> possible.set((int) content & 1023));
        Found found = null;
        for (int i = 0; i < prompts.length(); i++) {
            Prefix prompt = prompts.get(i);
            for (int at = 1; prompt != null && at < prompt.length(); at++) {
                long content = BlockHasher.contentOf(prompt.keys()[at - 1], prompt.keys()[at]);
                for (int which = 0; possible.get((int) content & 1023) && which < alternatives.length; which++) {
                    if (alternatives[which] == content && isNew.test(prompt.keys()[at])) {
                        if (found != null
                                && (found.before().lastKey() != prompt.keys()[at - 1]
                                        || found.alternative() != which)) {
                            return null;
                        }
                        found = new Found(new Prefix(prompt.keys(), at), which);
                    }
                }
            }
        }
        return found;
    }

    /**
     * The one prefix that blocks with these contents follow, or null if there is none or more than one.
     *
     * @param minBlocks how many blocks a prompt must share with the store, to rule out chance
     * @param mayBeParent false for keys known not to be the store's parent
     */
    @Nullable
    Prefix continuedBy(long[] contents, int minBlocks, LongPredicate mayBeParent) {
        Prefix found = null;
        for (int i = 0; i < prompts.length() && contents.length >= minBlocks; i++) {
            Prefix prompt = prompts.get(i);
            for (int at = 1; prompt != null && at + minBlocks <= prompt.length(); at++) {
                long parent = prompt.keys()[at - 1];
                if (follows(prompt, at, contents) && mayBeParent.test(parent)) {
                    if (found != null && found.lastKey() != parent) {
                        return null;
                    }
                    found = new Prefix(prompt.keys(), at);
                }
            }
        }
        return found;
    }

    /** A store may run past the prompt's end, into its output. */
    private static boolean follows(Prefix prompt, int at, long[] contents) {
        long[] keys = prompt.keys();
        int shared = Math.min(contents.length, prompt.length() - at);
        long key = keys[at - 1];
        if (BlockHasher.child(key, contents[0]) != keys[at]) {
            return false;
        }
        for (int i = 0; i < shared; i++) {
            key = BlockHasher.child(key, contents[i]);
            if (key != keys[at + i]) {
                return false;
            }
        }
        return true;
    }
}
