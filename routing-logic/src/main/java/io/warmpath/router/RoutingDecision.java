package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The router's {@link Decision}. */
record RoutingDecision(
        Reason reason,
        Mode mode,
        String model,
        int promptTokens,
        int cachedTokens,
        @Nullable Placement placement,
        String policyClass,
        Duration waited,
        @Nullable Rejection rejection)
        implements Decision {

    static Decision unplaced(Reason reason, String model) {
        return new RoutingDecision(reason, Mode.NONE, model, 0, 0, null, "", Duration.ZERO, null);
    }

    static Decision rejected(String model, Rejection rejection, Duration waited) {
        return new RoutingDecision(
                Reason.REJECTED, Mode.NONE, model, 0, 0, null, rejection.policyClass(), waited, rejection);
    }
}
