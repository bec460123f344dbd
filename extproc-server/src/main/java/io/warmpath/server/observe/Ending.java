package io.warmpath.server.observe;

import java.util.Locale;

/**
 * How a request ended. Times count from its headers' arrival. What was not seen is -1.
 *
 * @param status the response's, or 0
 * @param answeredBy the worker's address, if the gateway named one
 * @param promptTokens this and the other counts are the engine's, from a watched response
 */
public record Ending(
        Outcome outcome,
        int status,
        String answeredBy,
        long headersNanos,
        long firstTokenNanos,
        long totalNanos,
        int promptTokens,
        int cachedTokens,
        int outputTokens) {
    public static final int UNSEEN = -1;

    /** What the client got. */
    public enum Outcome {
        /** The response began well. A client that leaves later looks the same. */
        ANSWERED,
        CLIENT_ERROR,
        /** 429 or 5xx, from the worker or from the gateway. */
        SERVER_ERROR,
        /** An error event in a watched stream. */
        FAILED_IN_STREAM,
        /** Warmpath answered with an error itself. */
        REFUSED,
        /** The client left first, or the gateway went on without us. */
        NO_RESPONSE;

        private final String label = name().toLowerCase(Locale.ROOT);

        public static Outcome of(int status) {
            if (status == 0) {
                return NO_RESPONSE;
            }
            return status < 400 ? ANSWERED : status < 500 && status != 429 ? CLIENT_ERROR : SERVER_ERROR;
        }

        public String label() {
            return label;
        }
    }

    /** The mean time between tokens of a watched stream. */
    public long tokenNanos() {
        return outcome == Outcome.ANSWERED && firstTokenNanos != UNSEEN && outputTokens > 1
                ? (totalNanos - firstTokenNanos) / (outputTokens - 1)
                : UNSEEN;
    }
}
