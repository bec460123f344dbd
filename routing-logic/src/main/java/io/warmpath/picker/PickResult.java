package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The worker that was picked for a request, or for its prefill.
 *
 * @param cachedByEvents the hit that the worker's KV events promise, in whatever mode; empty without events
 * @param prefillsElsewhere whether a prefill worker is to compute the prompt for this worker
 * @param scores of this worker and of the other that held most; of all workers in an explanation
 * @param reservation null in an explanation
 */
public record PickResult(
        Worker worker,
        Mode mode,
        Reason reason,
        PromptBlocks blocks,
        int cachedTokens,
        OptionalInt cachedByEvents,
        boolean prefillsElsewhere,
        List<String> fallbacks,
        List<WorkerScore> scores,
        @Nullable WorkerReservation reservation) {}
