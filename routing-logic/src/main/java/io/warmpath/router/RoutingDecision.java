package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.picker.WorkerScore;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The router's {@link Decision}, with what the server also reports.
 *
 * @param baseModel the model behind an adapter or an alias, of which there are few
 * @param scores of the chosen worker and of the other that held most; of all workers in an explanation
 * @param unknownModel the client's own text, for its 404 and never for a log or a label; otherwise empty
 * @param conversation the same for all turns of one; 0 if the prompt is too short to tell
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
        List<WorkerScore> scores,
        String unknownModel,
        long conversation)
        implements Decision {
    public static RoutingDecision unplaced(Reason reason) {
        return unplaced(reason, "", "", Duration.ZERO, null);
    }

    static RoutingDecision unplaced(
            Reason reason, String model, String baseModel, Duration waited, @Nullable Rejection rejection) {
        String policyClass = rejection == null ? "" : rejection.policyClass();
        return new RoutingDecision(
                reason, Mode.NONE, model, baseModel, 0, 0, null, policyClass, waited, rejection, List.of(), "", 0);
    }

    /** For a request that turns out not to be able to use its placement. */
    public RoutingDecision refusedFor(Reason why) {
        return unplaced(why, model, baseModel, waited, null);
    }

    public static RoutingDecision ofUnknownModel(String name) {
        return new RoutingDecision(
                Reason.UNKNOWN_MODEL, Mode.NONE, "", "", 0, 0, null, "", Duration.ZERO, null, List.of(), name, 0);
    }
}
