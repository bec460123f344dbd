package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The worker that was picked for a request, or for its prefill.
 *
 * @param cachedTokens those that the engine should report as cached, offloaded ones included
 * @param byEvents null where events predict nothing
 * @param prefixSource the peer from which it is to pull a part of the prompt
 * @param scores of this worker and of the other that held most; of all workers in an explanation
 * @param reservation null in an explanation
 */
public record PickResult(
        Worker worker,
        Mode mode,
        Reason reason,
        PromptBlocks blocks,
        int cachedTokens,
        @Nullable EventMatch byEvents,
        @Nullable Worker prefixSource,
        List<String> fallbacks,
        List<WorkerScore> scores,
        @Nullable WorkerReservation reservation) {
    /**
     * The hit that a worker's KV events promise.
     *
     * @param heldBlocks those whose full-attention state is on its GPU, whether or not it can use them
     * @param hitTokens those on the GPU and those that it would load
     */
    public record EventMatch(int heldBlocks, int gpuTokens, int hitTokens) {}
}
