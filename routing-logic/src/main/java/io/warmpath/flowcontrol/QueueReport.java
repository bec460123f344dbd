package io.warmpath.flowcontrol;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What waits for one model in one replica's queues, and what they have let through since their last report.
 *
 * @param classes only those of which there is something to tell
 */
public record QueueReport(String model, List<OfClass> classes) {
    /** One policy class. */
    public record OfClass(
            String name,
            long requests,
            long promptTokens,
            long cachedTokens,
            long servedTokens,
            List<OfTenant> tenants) {}

    /**
     * One tenant of a class.
     *
     * @param tenant a digest of its name
     * @param head its first request among those that any of the model's workers could take; null if there is none
     */
    public record OfTenant(
            long tenant, long servedTokens, @Nullable Claim head) {}

    /**
     * A request's claim to go before its tenant's others. It needs no common clock.
     *
     * @param seniority its age in seconds, plus the head start that its priority and its goal give it
     */
    public record Claim(long strictPriority, double seniority) {}
}
