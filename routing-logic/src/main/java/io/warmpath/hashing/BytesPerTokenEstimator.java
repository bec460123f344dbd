package io.warmpath.hashing;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Bytes of text per token, learned per model from {@code usage}. Text mode needs it to know how much a worker's cache
 * holds. Thread-safe; only names that workers list become keys.
 */
public final class BytesPerTokenEstimator {
    static final double INITIAL_BYTES_PER_TOKEN = 4;

    private static final double SMOOTHING = 0.2;
    /** In shorter prompts the template's own tokens dominate. */
    private static final int MIN_BYTES = 1024;

    private final Map<String, Double> byModel = new ConcurrentHashMap<>();

    double bytesPerToken(String model) {
        return byModel.getOrDefault(model, INITIAL_BYTES_PER_TOKEN);
    }

    public void observe(String model, int textBytes, int promptTokens) {
        if (textBytes >= MIN_BYTES && promptTokens > 0) {
            double seen = Math.max(1, Math.min(16, textBytes / (double) promptTokens));
            byModel.merge(model, seen, (before, latest) -> before + SMOOTHING * (latest - before));
        }
    }
}
