package io.warmpath.server.observe;

import java.util.Locale;

/** What became of a prefill leg that we were to send. */
public enum LegResult {
    OK,
    /** The connection could not be made, or broke. */
    UNREACHABLE,
    /** 429 or a server's error. */
    ERROR,
    /** Any other status, for which the request is to blame. */
    REFUSED,
    SLOW,
    /** It succeeded, but its answer did not say where the KV state is. */
    NO_HANDOVER,
    /** The request ended first. */
    CANCELLED,
    /** Not sent, since the body is no JSON object, or asks for what cannot be handed over. */
    UNSPLITTABLE,
    /** Not sent, since there was no memory to hold the body meanwhile. */
    OVER_BUDGET;

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
