package io.warmpath.router;

/**
 * What is asked of one model through this replica.
 *
 * @param waiting in a policy class or for a first worker, where no engine's gauge shows them
 * @param refusedLately whether a request was turned away in the last minute, for want of any worker
 */
public record ModelDemand(String model, long running, long waiting, boolean refusedLately) {}
