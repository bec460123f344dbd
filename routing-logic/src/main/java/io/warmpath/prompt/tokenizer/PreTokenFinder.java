package io.warmpath.prompt.tokenizer;

/** Cuts text into pieces that are encoded apart. Immutable. */
interface PreTokenFinder {
    /** Finds some pre-tokens and returns how many. Each runs from {@code bounds[i]} to {@code bounds[i + 1]}. */
    int scan(byte[] text, int from, int to, int[] bounds);
}
