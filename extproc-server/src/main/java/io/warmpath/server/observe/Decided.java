package io.warmpath.server.observe;

import io.warmpath.router.RoutingDecision;

/**
 * One decision, with the pool and ids of its request and the time that it took.
 *
 * @param routingNanos without any wait in a queue
 */
public record Decided(RoutingDecision decision, String pool, RequestIds ids, long routingNanos) {}
