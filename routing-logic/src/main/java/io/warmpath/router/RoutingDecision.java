package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import org.jspecify.annotations.Nullable;

/** The router's {@link Decision}. */
record RoutingDecision(
        Reason reason,
        Mode mode,
        String model,
        int promptTokens,
        int cachedTokens,
        @Nullable Placement placement) implements Decision {

    static Decision unplaced(Reason reason, String model) {
        return new RoutingDecision(reason, Mode.NONE, model, 0, 0, null);
    }
}
