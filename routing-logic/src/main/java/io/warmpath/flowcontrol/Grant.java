package io.warmpath.flowcontrol;

import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSnapshot;
import java.util.function.Predicate;

/**
 * Permission for a request to go.
 *
 * @param workers the workers that could take it, of which there is at least one
 * @param isFree which of them are not saturated for its class
 * @param queued whether it has waited
 */
public record Grant(WorkerSnapshot workers, Predicate<Worker> isFree, String policyClass, boolean queued) {}
