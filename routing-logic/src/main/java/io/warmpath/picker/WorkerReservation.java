package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerLoad;
import io.warmpath.fleet.WorkingSet;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.index.approximate.InFlightIndex;
import io.warmpath.policy.WorkerCandidate;
import org.jspecify.annotations.Nullable;

/**
 * One request's load and blocks on one worker, until {@link WorkerPicker#release}. Not thread-safe: whoever holds it
 * makes one call at a time.
 */
public final class WorkerReservation {
    /**
     * What is reserved.
     *
     * @param prefillTokens the tokens that the worker will compute itself
     * @param byPeer whether another replica placed the request
     */
    public record Terms(
            Worker worker, PromptBlocks blocks, double prefillTokens, AffinityKey affinity, boolean byPeer) {
        Terms withoutKeys() {
            return new Terms(worker, blocks.withoutKeys(), prefillTokens, affinity, byPeer);
        }
    }

    /** Its place among all of this router's reservations. */
    public final long number;

    public final Worker worker;
    final Mode mode;
    final @Nullable String adapter;
    final double tokensPerKey;
    final WorkerLoad.Booking booking;
    final InFlightIndex.@Nullable Entry pinned;
    final InFlightIndex.Entry inFlight;
    final long[] sampledKeys;
    private final boolean hadRoom;
    private final long lastVerifiableKey;
    boolean awaitsEvents;

    /** The match whose offloaded tokens the worker will load; null if that is not known. */
    WorkerCandidate.@Nullable Match loads;

    /** Those that it gets from another worker: a prefill worker or, if it computes the rest, a peer. */
    double fetchedTokens;

    /** Null once the worker has answered, so that a long response does not keep its prompt's hashes. */
    public @Nullable Terms unaccepted;

    WorkerReservation(
            long number,
            Terms terms,
            Mode mode,
            WorkerLoad.Booking booking,
            boolean hadRoom,
            InFlightIndex.@Nullable Entry pinned,
            InFlightIndex.Entry inFlight) {
        PromptBlocks blocks = terms.blocks();
        this.number = number;
        this.worker = terms.worker();
        this.mode = mode;
        this.adapter = terms.affinity().adapter();
        this.tokensPerKey = blocks.tokensPerKey();
        this.booking = booking;
        this.hadRoom = hadRoom;
        this.pinned = pinned;
        this.inFlight = inFlight;
        this.sampledKeys = WorkingSet.sample(blocks.keys(), worker.capacityTokens() / tokensPerKey);
        this.lastVerifiableKey = blocks.verifiableBlocks() == 0 ? 0 : blocks.keys()[blocks.verifiableBlocks() - 1];
        this.unaccepted = terms;
    }

    /** How long its prefill should take; negative if it may also have to wait for KV space, which cannot be foreseen. */
    public long prefillNanos() {
        return hadRoom ? booking.expectedNanos() : -1;
    }

    public void firstToken(long nowNanos) {
        worker.load().firstToken(booking, timesPrefill(), nowNanos);
        if (fetchedTokens > 0 && hadRoom) {
            worker.pullTime()
                    .observe(fetchedTokens, (nowNanos - booking.atNanos() - booking.expectedNanos()) / 1e9, nowNanos);
        } else if (loads != null && loads.hitTokens() > loads.gpuTokens() && prefillNanos() > 0) {
            worker.loadPrices()
                    .observe(
                            loads.hostTokens(),
                            loads.diskTokens(),
                            booking.workUntilFirstToken().tokens(),
                            (double) (nowNanos - booking.atNanos()) / prefillNanos());
        }
    }

    /** In place of {@link #firstToken}, if a prefill worker computed the prompt. */
    public void firstTokenAfterHandover(long prefillEndNanos, long nowNanos) {
        worker.load().firstToken(booking, false, nowNanos);
        if (hadRoom) {
            long queuedNanos = Math.max(0, booking.atNanos() + booking.expectedNanos() - prefillEndNanos);
            worker.handoverTime().observe(fetchedTokens, (nowNanos - prefillEndNanos - queuedNanos) / 1e9, nowNanos);
        }
    }

    /** A response that was not streamed has come, with this many tokens. */
    public void answered(int outputTokens, long nowNanos) {
        worker.load().answered(booking, outputTokens, timesPrefill(), nowNanos);
    }

    /** Time spent loading offloaded blocks would pass for the cost of depth. */
    private boolean timesPrefill() {
        return hadRoom && fetchedTokens == 0 && (loads == null || loads.hitTokens() == loads.gpuTokens());
    }

    boolean isConfirmed() {
        return worker.blocks().holds(lastVerifiableKey);
    }
}
