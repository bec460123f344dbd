package io.warmpath.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The router's answer. Without a placement, the reason says whether to refuse the request or pass it on unsteered. */
public interface Decision {
    Reason reason();

    /** The evidence about the chosen worker's cache that the choice rested on. */
    Mode mode();

    /** The requested model if a worker serves it, so never text that only a client vouches for; otherwise empty. */
    String model();

    /** The prompt's length: exact in the token modes, estimated in text mode, and 0 if unknown. */
    int promptTokens();

    /** How many of those tokens the chosen worker should find on its GPU. */
    int cachedTokens();

    /** The chosen worker, which the caller must close. */
    @Nullable
    Placement placement();

    /** The class that admitted or rejected the request; empty if none did. */
    default String policyClass() {
        return "";
    }

    /** How long the request stood in its class's queue. */
    default Duration waited() {
        return Duration.ZERO;
    }

    /** Present when the reason is {@link Reason#REJECTED}. */
    default @Nullable Rejection rejection() {
        return null;
    }
}
