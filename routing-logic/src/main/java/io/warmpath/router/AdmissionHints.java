package io.warmpath.router;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the server knows of a request beyond a {@link RouteRequest}.
 *
 * @param conversation the name that an agent's client gave its session. Unlike {@link RouteRequest#session}, it does not
 *     tie the request to a worker, since an agent's subagents share it
 * @param firstTokenGoal the request's own, which wins over its class's
 */
public record AdmissionHints(
        @Nullable String conversation, @Nullable Duration firstTokenGoal) {
    public static final AdmissionHints NONE = new AdmissionHints(null, null);
}
