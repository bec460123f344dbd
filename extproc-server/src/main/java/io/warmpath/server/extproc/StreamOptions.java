package io.warmpath.server.extproc;

import io.grpc.Metadata;
import org.jspecify.annotations.Nullable;

/**
 * What Envoy's configuration says when it opens a stream, as gRPC metadata.
 *
 * @param pool for a weighted cluster, which has no route metadata of its own
 * @param rewritesHost whether the gateway steers by the {@code host} header
 */
record StreamOptions(@Nullable String pool, boolean rewritesHost) {
    private static final Metadata.Key<String> POOL =
            Metadata.Key.of("x-warmpath-pool", Metadata.ASCII_STRING_MARSHALLER);
    private static final Metadata.Key<String> STEERING =
            Metadata.Key.of("x-warmpath-steering", Metadata.ASCII_STRING_MARSHALLER);

    static StreamOptions of(Metadata headers) {
        return new StreamOptions(headers.get(POOL), "host-header".equals(headers.get(STEERING)));
    }
}
