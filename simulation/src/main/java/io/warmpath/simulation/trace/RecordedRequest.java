package io.warmpath.simulation.trace;

import io.warmpath.api.QueueHints;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * One served request of a {@link Recording}. Times are in milliseconds from its arrival, and NaN where they were not seen.
 *
 * @param ids as {@link RecordedBlocks} selects them
 * @param cachedTokens the engine's count if the response was watched, and otherwise the router's expectation
 * @param longestHit on any worker
 * @param outputTokens -1 unless the response was watched
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
public record RecordedRequest(
        double arrivalMillis,
        @Nullable String conversation,
        QueueHints hints,
        String worker,
        int requestsThere,

        int promptTokens,
        int blockSize,
        int[] ids,
        int cachedTokens,
        int longestHit,
        int outputTokens,
        double queueMillis,
        double expectedPrefillMillis,
        double headersMillis,
        double firstTokenMillis,
        double totalMillis) {
    static RecordedRequest read(Fields row) {
        return new RecordedRequest(
                row.time("time_ms"),
                row.name("conversation"),
                new QueueHints(
                        null,
                        row.name("policy_class"),
                        row.name("tenant"),
                        row.has("priority") ? (int) row.whole("priority", Integer.MIN_VALUE, Integer.MAX_VALUE) : 0,
                        null),
                row.requiredName("worker"),
                row.tokens("requests_there", 0),
                row.tokens("prompt_tokens", 1),
                row.tokens("block_size", 1),
                row.packedIds("blocks"),
                row.tokens(row.has("engine_cached_tokens") ? "engine_cached_tokens" : "cached_tokens", 0),
                row.tokens("longest_hit", 0),
                row.has("output_tokens") ? row.tokens("output_tokens", 0) : -1,
                row.time("queue_ms"),
                row.time("expected_prefill_ms"),
                row.timeOrNaN("headers_ms"),
                row.timeOrNaN("first_token_ms"),
                row.time("total_ms"));
    }

    public boolean wasWatched() {
        return outputTokens >= 0;
    }

    /** From its first token, or from when that was due, to its end. */
    double decodeMillis(double overheadMillis) {
        double first = Double.isNaN(firstTokenMillis)
                ? overheadMillis + queueMillis + expectedPrefillMillis
                : firstTokenMillis;
        return Math.max(0, totalMillis - first);
    }

    boolean isExtendedBy(RecordedRequest next) {
        return next.blockSize == blockSize
                && next.ids.length >= ids.length
                && Arrays.equals(ids, 0, ids.length, next.ids, 0, ids.length);
    }
}
