package io.warmpath.api;

import java.util.Locale;

/**
 * Why a policy class, or a first-token goal, turned a request away.
 *
 * @param current what stood against the limit, in the limit's unit
 * @param retryAfterSeconds at least 1
 */
public record Rejection(String policyClass, Limit kind, long current, long limit, int retryAfterSeconds) {
    /** What ran out. */
    public enum Limit {
        REQUESTS,
        RAW_ISL_TOKENS,
        CACHED_TOKENS,
        /** The memory for waiting requests, which all classes share. */
        QUEUED_BYTES,
        /** The longest wait, in milliseconds. */
        WAIT_MS,
        /** The router's life: it is stopping. */
        SHUTDOWN,
        /** The goal for the first token, in milliseconds, which the request is predicted to miss. */
        FIRST_TOKEN_MS;

        private final String label = name().toLowerCase(Locale.ROOT);

        /** The name in errors and metrics. */
        public String label() {
            return label;
        }
    }
}
