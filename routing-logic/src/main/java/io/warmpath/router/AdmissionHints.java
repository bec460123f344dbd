package io.warmpath.router;

import org.jspecify.annotations.Nullable;

/**
 * What the server knows of a request beyond a {@link RouteRequest}.
 *
 * @param conversation the name that an agent's client gave its session. Unlike {@link RouteRequest#session}, it does not
 *     tie the request to a worker, since an agent's subagents share it
 */
public record AdmissionHints(@Nullable String conversation) {
    public static final AdmissionHints NONE = new AdmissionHints(null);
}
