package io.warmpath.gateway;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How any gateway should call Warmpath.
 *
 * @param routingDeadline the longest that Warmpath takes over one decision
 * @param longestWait the longest that a request may then spend in Warmpath's queues
 * @param tenantNamespaces the metadata that names tenants
 * @param accessLog the file for a line about each request; null for none
 * @param failsClosed whether requests fail when Warmpath cannot be asked
 * @param closesUnguardedPaths whether the gateway refuses the paths that vLLM serves without its API key
 * @param retriesErrors whether a route that we generate tries the next worker after a 502 or 503
 */
public record FilterOptions(
        BodyMode bodyMode,
        SteeringMethod steering,
        EnvoyVersion envoyVersion,
        int maxBodyBytes,
        Duration routingDeadline,
        Duration longestWait,
        List<String> tenantNamespaces,
        @Nullable Path accessLog,
        boolean failsClosed,
        boolean closesUnguardedPaths,
        boolean retriesErrors) {
    private static final Duration LONGEST_MESSAGE_TIMEOUT = Duration.ofHours(1);

    /** For a Warmpath with its default settings. */
    public static FilterOptions of(EnvoyVersion version, int maxBodyBytes, Duration routingDeadline) {
        return new FilterOptions(
                BodyMode.BUFFERED,
                SteeringMethod.OVERRIDE_HOST,
                version,
                maxBodyBytes,
                routingDeadline,
                Duration.ZERO,
                List.of(),
                null,
                false,
                false,
                false);
    }

    public FilterOptions retryingErrors(boolean retries) {
        return new FilterOptions(
                bodyMode,
                steering,
                envoyVersion,
                maxBodyBytes,
                routingDeadline,
                longestWait,
                tenantNamespaces,
                accessLog,
                failsClosed,
                closesUnguardedPaths,
                retries);
    }

    /** Leaves room for a wait for one of Warmpath's threads, the decision itself, and the transfer of a large body. */
    public Duration messageTimeout(Duration more) {
        Duration timeout = routingDeadline.multipliedBy(2).plusSeconds(1).plus(more);
        return timeout.compareTo(LONGEST_MESSAGE_TIMEOUT) < 0 ? timeout : LONGEST_MESSAGE_TIMEOUT;
    }

    /** HTTP/2's limit on a body. */
    int streamWindowBytes() {
        return Math.max(maxBodyBytes, 65_535);
    }

    public String forwardedNamespaces() {
        return Stream.concat(Stream.of("envoy.lb", "envoy.lb.subset_hint", "warmpath"), tenantNamespaces.stream())
                .distinct()
                .collect(joining(", "));
    }
}
