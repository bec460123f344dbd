package io.warmpath.index;

import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Prompts written as letters, one per block. A prefix's engine hash is its hash code, as an engine's is its digest. */
public final class Letters {
    public static final int BLOCK = 16;

    private Letters() {}

    public static int[] tokens(String letters) {
        return IntStream.range(0, letters.length() * BLOCK)
                .map(i -> letters.charAt(i / BLOCK) * BLOCK + i % BLOCK)
                .toArray();
    }

    public static long engineHash(String prefix) {
        return prefix.chars().asLongStream().reduce(7, (hash, letter) -> hash * 1_000_003 + letter);
    }

    /** The engine hashes of the blocks that follow {@code before}. */
    public static long[] engineHashes(String before, String letters) {
        return IntStream.rangeClosed(1, letters.length())
                .mapToLong(end -> engineHash(before + letters.substring(0, end)))
                .toArray();
    }

    public static StoredBlocks stored(String before, String letters, Tier tier, int group) {
        Long parent = before.isEmpty() ? null : engineHash(before);
        return new StoredBlocks(
                engineHashes(before, letters), parent, tokens(letters), BLOCK, tier, group, null, null, null);
    }

    public static StoredBlocks stored(String before, String letters) {
        return stored(before, letters, Tier.GPU, StoredBlocks.NO_GROUP);
    }

    public static long[] keys(BlockHasher keys, String letters) {
        return keys.ofTokens(tokens(letters), letters.length() * BLOCK, BLOCK, null, null);
    }

    public static String random(Random random, int alphabet, int maxLength) {
        return random.ints(1 + random.nextInt(maxLength), 'A', 'A' + alphabet)
                .collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append)
                .toString();
    }

    /** How many leading blocks of the prompt are held. */
    public static int match(String prompt, Predicate<String> holdsPrefix) {
        int matched = 0;
        while (matched < prompt.length() && holdsPrefix.test(prompt.substring(0, matched + 1))) {
            matched++;
        }
        return matched;
    }
}
