package io.warmpath.server.observe;

import io.warmpath.router.RoutingDecision;

/**
 * One decision, with its circumstances.
 *
 * @param routingNanos without any wait in a queue
 */
public record Decided(RoutingDecision decision, String pool, RequestIds ids, long routingNanos) {}
