package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.hashing.PromptBlocksByGroup;
import io.warmpath.index.events.WorkerBlocks;
import io.warmpath.policy.WorkerCandidate;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How much of one prompt each of its workers holds, by each kind of evidence. The prompt is matched once: against the KV
 * event index on construction, which needs no lock, and against the {@link PlacementState} when first used.
 */
public final class PrefixMatches {
    /**
     * The matched blocks of one group's view of the prompt, by worker slot.
     *
     * @param usable how much of {@code byEvents} a hybrid model can hit, and -1 for other models; empty if all are such
     */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Counts(
            PromptBlocks blocks,
            int[] byEvents,
            int[] usable,
            int[] inFlight,
            int[] approximate,
            int[] running,
            int[] sharers) {

        /** Those that the engine need not compute. */
        int matchedBlocks(int slot, Mode mode) {
            boolean eventsTellAll = mode == Mode.EVENTS && approximate[slot] <= blocks.verifiableBlocks();
            return usable.length > 0 && usable[slot] >= 0 && eventsTellAll ? usable[slot] : heldBlocks(slot, mode);
        }

        /** Those whose full-attention state the worker has, or is computing. */
        int heldBlocks(int slot, Mode mode) {
            int lasting = approximate[slot];
            if (mode == Mode.EVENTS) {
                // Past the first image only our own record can tell, and only while events confirm all before it.
                lasting =
                        byEvents[slot] < blocks.verifiableBlocks() ? byEvents[slot] : Math.max(byEvents[slot], lasting);
            }
            return Math.max(lasting, inFlight[slot]);
        }

        int cachedTokens(int slot, Mode mode) {
            return blocks.cachedTokens(matchedBlocks(slot, mode));
        }
    }

    /** One worker's match, in the mode that the worker had when the prompt was hashed. */
    record WorkerMatch(Worker worker, Mode mode, Counts counts) {
        PromptBlocks blocks() {
            return counts.blocks();
        }

        int cachedTokens() {
            return counts.cachedTokens(worker.slot(), mode);
        }

        WorkerCandidate.Match byTier() {
            PromptBlocks blocks = blocks();
            int onGpu = counts.matchedBlocks(worker.slot(), mode);
            int inHost = onGpu;
            int anywhere = onGpu;
            if (mode == Mode.EVENTS) {
                inHost += worker.blocks().hostMatch(blocks.keys(), onGpu, blocks.verifiableBlocks());
                anywhere = inHost + worker.blocks().offloadedMatch(blocks.keys(), inHost, blocks.verifiableBlocks());
                // A hybrid model makes its checkpoint at a shared prefix only once a second request has found that
                // there.
                anywhere = Math.max(anywhere, counts.heldBlocks(worker.slot(), mode));
            }
            return new WorkerCandidate.Match(
                    blocks.promptTokens(),
                    blocks.cachedTokens(onGpu),
                    blocks.cachedTokens(inHost) - blocks.cachedTokens(onGpu),
                    blocks.cachedTokens(anywhere) - blocks.cachedTokens(inHost),
                    (int) (counts.running()[worker.slot()] * blocks.tokensPerKey()),
                    counts.sharers()[worker.slot()],
                    mode == Mode.EVENTS);
        }
    }

    final WorkerSnapshot workers;
    private final Counts[] byGroup;
    private boolean complete;

    public PrefixMatches(WorkerSnapshot workers, PromptBlocksByGroup prompt, Fleet fleet) {
        this.workers = workers;
        this.byGroup = new Counts[workers.groups().size()];
        int slots = fleet.slots();
        for (int i = 0; i < byGroup.length; i++) {
            PromptBlocks blocks = prompt.forGroup(workers.groups().get(i));
            int[] byEvents = new int[slots];
            fleet.events().match(blocks.keys(), blocks.verifiableBlocks(), byEvents);
            int[] usable = fleet.events().hasHybridWorkers() ? usableBlocks(i, blocks, byEvents) : new int[0];
            byGroup[i] = new Counts(
                    blocks, byEvents, usable, new int[slots], new int[slots], new int[slots], new int[slots]);
        }
    }

    private int[] usableBlocks(int group, PromptBlocks blocks, int[] byEvents) {
        int[] usable = new int[byEvents.length];
        Arrays.fill(usable, -1);
        for (int position = 0; position < workers.size(); position++) {
            WorkerBlocks held = workers.get(position).blocks();
            int slot = workers.slot(position);
            if (workers.groupNumber(position) == group && held.isHybrid()) {
                usable[slot] = held.usableBlocks(blocks.keys(), Math.min(byEvents[slot], blocks.reusableBlocks()));
            }
        }
        return usable;
    }

    void completeFrom(PlacementState state, long nowNanos) {
        if (!complete) {
            complete = true;
            state.refresh(workers, nowNanos);
            Arrays.stream(byGroup).forEach(state::match);
        }
    }

    WorkerMatch get(int position) {
        return new WorkerMatch(workers.get(position), workers.mode(position), byGroup[workers.groupNumber(position)]);
    }

    List<WorkerMatch> all() {
        return IntStream.range(0, workers.size()).mapToObj(this::get).toList();
    }

    int cachedTokens(int position) {
        return byGroup[workers.groupNumber(position)].cachedTokens(workers.slot(position), workers.mode(position));
    }

    /** 0 for a worker that was not a candidate. */
    public int cachedTokensOn(Worker worker) {
        int position = workers.indexOf(worker);
        return position < 0 ? 0 : cachedTokens(position);
    }
}
