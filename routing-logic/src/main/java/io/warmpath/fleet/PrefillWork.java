package io.warmpath.fleet;

import io.warmpath.policy.PrefillSpeed;

/**
 * An amount of prefill, whatever the speed.
 *
 * @param tokens with {@link PrefillQueue#STEP_TOKENS} for each request
 * @param depthSum the sum of the prompt tokens' depths
 */
public record PrefillWork(double tokens, double depthSum) {
    static final PrefillWork NONE = new PrefillWork(0, 0);

    static PrefillWork ofRequest(double newTokens, double cachedTokens) {
        return new PrefillWork(newTokens + PrefillQueue.STEP_TOKENS, PrefillSpeed.depthSum(newTokens, cachedTokens));
    }

    /** A negative share takes away. */
    PrefillWork plus(double share, PrefillWork other) {
        return new PrefillWork(tokens + share * other.tokens, depthSum + share * other.depthSum);
    }

    double seconds(PrefillSpeed speed) {
        return speed.secondsPerToken() * tokens + speed.secondsPerTokenDepth() * depthSum;
    }
}
