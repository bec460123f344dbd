package io.warmpath.api;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The router's answer. */
public interface Decision {
    /** What the caller should do with the request. */
    enum Outcome {
        /** Send it to the {@link #placement}. */
        ROUTE,
        /** Send it on as the proxy would without a router. */
        PASS_THROUGH,
        /** Answer with the error that the {@link #reason} names. */
        REFUSE
    }

    default Outcome outcome() {
        if (placement() != null) {
            return Outcome.ROUTE;
        }
        return switch (reason()) {
            case UNKNOWN_MODEL,
                    NO_HEALTHY_WORKER,
                    TOO_LARGE,
                    UNKNOWN_CLASS,
                    REJECTED,
                    UNSALTABLE,
                    ROUTER_BUSY,
                    PREFILL_FAILED,
                    UNCHECKABLE -> Outcome.REFUSE;
            default -> Outcome.PASS_THROUGH;
        };
    }

    Reason reason();

    /** The evidence about the chosen worker's cache that the choice rested on. */
    Mode mode();

    /** The requested model if a worker serves it, so never text that only a client has given; otherwise empty. */
    String model();

    /** The prompt's length: exact in the token modes, estimated in text mode, and 0 if unknown. */
    int promptTokens();

    /** How many of those tokens the chosen worker should report as cached: on its GPU, or offloaded from it. */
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
