package io.warmpath.server.demo;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a client saw of one request.
 *
 * @param reported the worker's own counts, from {@code usage}
 * @param predicted Warmpath's, from its decision headers; null if it did not place the request
 */
record Answer(
        Duration firstToken, TokenCounts reported, @Nullable TokenCounts predicted) {
    record TokenCounts(int prompt, int cached) {}
}
