package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.fleet.ModelWorkers;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The router's {@link Decision}.
 *
 * @param baseModel the model behind an adapter or an alias, of which there are few
 * @param standings of the chosen worker and of the other that held most; of all workers in an explanation
 */
public record RoutingDecision(
        Reason reason,
        Mode mode,
        String model,
        String baseModel,
        int promptTokens,
        int cachedTokens,
        @Nullable Placement placement,
        String policyClass,
        Duration waited,
        @Nullable Rejection rejection,
        List<WorkerScore> standings)
        implements Decision {
    public static RoutingDecision unplaced(Reason reason) {
        return unplaced(reason, "", "", Duration.ZERO);
    }

    static RoutingDecision unplaced(Reason reason, ModelWorkers pool) {
        return unplaced(reason, pool.model(), baseOf(pool), Duration.ZERO);
    }

    static RoutingDecision unplaced(Reason reason, String model, String baseModel, Duration waited) {
        return new RoutingDecision(reason, Mode.NONE, model, baseModel, 0, 0, null, "", waited, null, List.of());
    }

    static RoutingDecision rejected(ModelWorkers pool, Rejection rejection, Duration waited) {
        return new RoutingDecision(
                Reason.REJECTED,
                Mode.NONE,
                pool.model(),
                baseOf(pool),
                0,
                0,
                null,
                rejection.policyClass(),
                waited,
                rejection,
                List.of());
    }

    static String baseOf(ModelWorkers pool) {
        return pool.model().isEmpty() ? "" : pool.baseModel();
    }
}
