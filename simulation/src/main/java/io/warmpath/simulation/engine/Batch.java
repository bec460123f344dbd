package io.warmpath.simulation.engine;

import io.warmpath.policy.PrefillSpeed;

/** What one pass computes. */
final class Batch {
    int prefillTokens;
    double depthSum;
    int decoding;
    double contextTokens;

    void addPrefill(int newTokens, int earlierTokens) {
        prefillTokens += newTokens;
        depthSum += PrefillSpeed.depthSum(newTokens, earlierTokens);
    }

    void addDecode(int earlierTokens) {
        decoding++;
        contextTokens += earlierTokens;
    }

    int tokens() {
        return prefillTokens + decoding;
    }
}
