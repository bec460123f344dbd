package io.warmpath.gateway.kubernetes;

import io.warmpath.gateway.FilterOptions;

/**
 * What is to be attached, and how.
 *
 * @param assumed whether the objects come from flags and not from a cluster. Resources are then named after Warmpath's
 *     Service, and also set timeouts that suit engines, since no policy of the user's is known.
 */
record Request(Manifests objects, LlmRoute route, WarmpathService warmpath, FilterOptions options, boolean assumed) {
    /** The name of a resource. */
    ObjectName name(String namespace, String... parts) {
        return new ObjectName(namespace, assumed ? warmpath.id().name() : "warmpath." + String.join(".", parts));
    }
}
