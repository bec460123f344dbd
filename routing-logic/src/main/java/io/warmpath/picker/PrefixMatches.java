package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.hashing.PromptBlocksByGroup;
import io.warmpath.policy.WorkerCandidate;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * How much of one prompt each of its workers holds, by each kind of evidence. The prompt is matched once: against the KV
 * event index on construction, which needs no lock, and against the {@link PlacementState} when first used.
 */
public final class PrefixMatches {
    /** The matched blocks of one group's view of the prompt, by worker slot. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Counts(
            PromptBlocks blocks, int[] byEvents, int[] inFlight, int[] approximate, int[] running, int[] sharers) {
        int matchedBlocks(int slot, Mode mode) {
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
            byGroup[i] =
                    new Counts(blocks, new int[slots], new int[slots], new int[slots], new int[slots], new int[slots]);
            fleet.events().match(blocks.keys(), blocks.verifiableBlocks(), byGroup[i].byEvents());
        }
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
