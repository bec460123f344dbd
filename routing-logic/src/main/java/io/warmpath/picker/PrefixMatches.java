package io.warmpath.picker;

import io.warmpath.api.Mode;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.hashing.PromptBlocksByGroup;
import io.warmpath.index.events.WorkerBlocks;
import io.warmpath.policy.WorkerCandidate;
import io.warmpath.prompt.render.RequestFormat;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How much of one prompt each of its workers holds, by each kind of evidence. The prompt is matched once: against the KV
 * event index on construction, which needs no lock, and against the {@link PlacementState} when first used.
 */
public final class PrefixMatches {
    /** What a match is worth that a hybrid model cannot hit yet. It makes its checkpoint there once a second request has found it. */
    private static final double UNUSABLE_CREDIT = 0.25;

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

        /** On the GPU, give or take a block. */
        int cachedTokens() {
            return counts.cachedTokens(worker.slot(), mode);
        }

        /** What its events promise, in whatever mode it is. */
        PickResult.EventMatch byEvents() {
            WorkerCandidate.Match match = new WorkerMatch(worker, Mode.EVENTS, counts).byTier();
            int heldBlocks = Math.min(counts.heldBlocks(worker.slot(), Mode.EVENTS), blocks().reusableBlocks());
            return new PickResult.EventMatch(heldBlocks, match.gpuTokens(), match.hitTokens());
        }

        WorkerCandidate.Match byTier() {
            PromptBlocks blocks = blocks();
            WorkerBlocks held = worker.blocks();
            int onGpu = Math.min(counts.matchedBlocks(worker.slot(), mode), blocks.reusableBlocks());
            if (!held.isHybrid()) {
                onGpu = held.usableBlocks(blocks.keys(), onGpu, held.hitRule());
            }
            int inHost = onGpu;
            int anywhere = onGpu;
            if (mode == Mode.EVENTS && held.hasOffloaded()) {
                inHost += held.hostMatch(blocks.keys(), onGpu, blocks.verifiableBlocks());
                anywhere += held.offloadedMatch(blocks.keys(), onGpu, blocks.verifiableBlocks());
            }
            int gpuTokens = blocks.cachedTokens(onGpu);
            int hostTokens = blocks.cachedTokens(inHost) - gpuTokens;
            int hitTokens = blocks.cachedTokens(Math.max(inHost, anywhere));
            int diskTokens = hitTokens - gpuTokens - hostTokens;
            int unusable = held.isHybrid()
                    ? Math.max(0, blocks.cachedTokens(counts.heldBlocks(worker.slot(), mode)) - hitTokens)
                    : 0;
            return new WorkerCandidate.Match(
                    blocks.promptTokens(),
                    gpuTokens,
                    hostTokens,
                    diskTokens,
                    blocks.promptTokens()
                            - hitTokens
                            + worker.loadPrices().of(hostTokens, diskTokens)
                            - UNUSABLE_CREDIT * unusable,
                    (int) (counts.running()[worker.slot()] * blocks.tokensPerKey()),
                    counts.sharers()[worker.slot()],
                    mode == Mode.EVENTS);
        }
    }

    final WorkerSnapshot workers;
    private final @Nullable RequestFormat format;
    private final Counts[] byGroup;
    private boolean complete;

    public PrefixMatches(WorkerSnapshot workers, PromptBlocksByGroup prompt, Fleet fleet) {
        this.workers = workers;
        this.format = prompt.format();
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
                usable[slot] = held.usableBlocks(
                        blocks.keys(), Math.min(byEvents[slot], blocks.reusableBlocks()), held.hitRule());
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

    /** False if the worker is a rank, and its server may give this request to another. */
    boolean reaches(Worker worker) {
        return format == null
                || worker.id().rank().isEmpty()
                || worker.profile().engine().followsRequestedRank(format);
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

    /** The first position in {@code [from, to)} that may hold more than this many tokens, or {@code to}. It is much quicker than {@link #cachedTokens}. */
    int nextLonger(int tokens, int from, int to) {
        if (byGroup.length > 1) {
            return from;
        }
        int[] byEvents = byGroup[0].byEvents();
        int[] inFlight = byGroup[0].inFlight();
        int[] approximate = byGroup[0].approximate();
        int blocks = (int) (tokens / byGroup[0].blocks().tokensPerKey());
        for (int position = from; position < to; position++) {
            int slot = workers.slot(position);
            if (byEvents[slot] > blocks || inFlight[slot] > blocks || approximate[slot] > blocks) {
                return position;
            }
        }
        return to;
    }

    /** 0 for a worker that was not a candidate. */
    public int cachedTokensOn(Worker worker) {
        int position = workers.indexOf(worker);
        return position < 0 ? 0 : cachedTokens(position);
    }
}
