package io.warmpath.api;

import org.jspecify.annotations.Nullable;

/**
 * What a request's surroundings say about how it should queue. Each part is null where they say nothing. Without policy
 * classes, all are ignored.
 *
 * @param policyClass a class or family that the client asked for; a flat profile refuses one that it does not have
 * @param assignedClass one that the operator gave the request, which wins; an unknown one means the default
 * @param tenant who shares the class fairly with other tenants
 * @param priority overrides the body's
 * @param strictPriority overrides the body's
 */
public record QueueHints(
        @Nullable String policyClass,
        @Nullable String assignedClass,
        @Nullable String tenant,
        @Nullable Integer priority,
        @Nullable Long strictPriority) {
    public static final QueueHints NONE = new QueueHints(null, null, null, null, null);
}
