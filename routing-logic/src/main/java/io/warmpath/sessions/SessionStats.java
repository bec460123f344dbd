package io.warmpath.sessions;

/**
 * One base model's conversations, for metrics. Without session admission, {@code idle} and {@code footprintTokens} are 0.
 *
 * @param idle conversations that are between turns and keep a place
 * @param keepSeconds how long they keep it; 0 while holding conversations back would not help
 * @param recomputedTokens what returning conversations were expected to find evicted, in all
 */
public record SessionStats(
        String model,
        int running,
        int idle,
        long footprintTokens,
        double keepSeconds,
        long recomputedTokens,
        boolean thrashing) {}
