package io.warmpath.policy;

/**
 * How fast a worker prefills. A token attends to all before it, so it costs more the deeper it lies.
 *
 * @param secondsPerToken for a prompt's first token
 * @param secondsPerTokenDepth what each earlier token adds to that
 */
public record PrefillSpeed(double secondsPerToken, double secondsPerTokenDepth) {
    /** The time to prefill {@code newTokens} after a cached prefix, without any wait for the engine's next step. */
    public double seconds(double newTokens, double cachedTokens) {
        return secondsPerToken * newTokens + secondsPerTokenDepth * depthSum(newTokens, cachedTokens);
    }

    /** The sum of the new tokens' depths. */
    public static double depthSum(double newTokens, double cachedTokens) {
        return newTokens * (cachedTokens + newTokens / 2);
    }
}
