package io.warmpath.server.extproc;

import io.grpc.Metadata;
import org.jspecify.annotations.Nullable;

/**
 * What Envoy's configuration says when it opens a stream, as gRPC metadata.
 *
 * @param pool for a weighted cluster, which has no route metadata of its own
 * @param fixedPool the same, where the route cannot reach the pool that a model would choose
 * @param rewritesHost whether the gateway steers by the {@code host} header
 * @param rewrite a prefix of the path, a space, and what the route will replace it with
 */
record StreamOptions(
        @Nullable String pool,
        @Nullable String fixedPool,
        boolean rewritesHost,
        @Nullable String rewrite,
        boolean fromEnvoy) {
    private static final Metadata.Key<String> POOL = key("x-warmpath-pool");
    private static final Metadata.Key<String> FIXED_POOL = key("x-warmpath-fixed-pool");
    private static final Metadata.Key<String> STEERING = key("x-warmpath-steering");
    private static final Metadata.Key<String> REWRITE = key("x-warmpath-rewrite");
    private static final Metadata.Key<String> ENVOY_INTERNAL = key("x-envoy-internal");

    static StreamOptions of(Metadata headers) {
        return new StreamOptions(
                headers.get(POOL),
                headers.get(FIXED_POOL),
                "host-header".equals(headers.get(STEERING)),
                headers.get(REWRITE),
                headers.containsKey(ENVOY_INTERNAL));
    }

    private static Metadata.Key<String> key(String name) {
        return Metadata.Key.of(name, Metadata.ASCII_STRING_MARSHALLER);
    }

    /** The path and query that the engine will get. */
    String engineTarget(String target) {
        int space = rewrite == null ? -1 : rewrite.indexOf(' ');
        return EnginePath.of(
                rewrite != null && space >= 0 && target.regionMatches(true, 0, rewrite, 0, space)
                        ? rewrite.substring(space + 1) + target.substring(space)
                        : target);
    }
}
