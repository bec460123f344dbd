package io.warmpath.simulation.engine;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * A scheduler like vLLM's: first come first served, with continuous batching, chunked prefill and a prefix cache.
 *
 * <p>It works in passes, and time belongs to the caller, who may sleep or advance a virtual clock:
 *
 * <pre>
 * while (engine.hasWork()) {
 *     clock.advance(engine.startPass());
 *     publish(engine.finishPass());
 * }
 * </pre>
 *
 * Requests may be submitted and cancelled at any point, also within a pass. Each pass spends its token budget on the
 * running sequences, oldest first, then admits waiting ones until one does not fit. When a running sequence finds no block,
 * the newest is preempted, and later computes again what it has lost. A sequence that loads or fetches blocks holds up no
 * other. The same calls and seed give the same results. Not thread-safe.
 */
public final class EngineModel {
    /** How often an engine that only waits for offloaded blocks looks for other work. */
    private static final long LOAD_POLL_NANOS = 2_000_000;

    private final EngineSpec spec;
    private final PrefixCache cache;
    private final Set<Sequence> waiting = new LinkedHashSet<>();
    /** They go before those that have never run. */
    private final Deque<Sequence> preempted = new ArrayDeque<>();

    private final List<Sequence> running = new ArrayList<>();
    private long promptTokens;
    private long cachedTokens;
    private long generatedTokens;
    private long preemptions;
    /** The sum of its passes. */
    private long clockNanos;

    private long linkFreeAtNanos;
    private long lastLoadedAtNanos;

    /** Engines with different seeds give one block different hashes, as real ones may. */
    public EngineModel(EngineSpec spec, long hashSeed) {
        this.spec = spec;
        this.cache = new PrefixCache(spec, hashSeed);
    }

    /** The sequence must be within {@link EngineSpec#contextTokens}, or it could never run. */
    public void submit(Sequence sequence) {
        if (sequence.length > spec.contextTokens()) {
            throw new IllegalArgumentException(
                    sequence.length + " tokens do not fit a cache of " + spec.contextTokens());
        }
        waiting.add(sequence);
    }

    /** What it has computed stays cached. Does nothing to a sequence that has ended. */
    public void cancel(Sequence sequence) {
        if (!waiting.remove(sequence) && !preempted.remove(sequence) && running.remove(sequence)) {
            cache.release(sequence);
        }
    }

    public boolean hasWork() {
        return !running.isEmpty() || !waiting.isEmpty() || !preempted.isEmpty();
    }

    /** Schedules a pass, and returns the nanoseconds that it takes. */
    public long startPass() {
        Batch batch = new Batch();
        long preemptionsBefore = preemptions;
        for (int next = 0; batch.tokens() < spec.batchTokens(); next++) {
            if (next >= running.size() && (preemptions > preemptionsBefore || !admitNext())) {
                break;
            }
            schedule(running.get(next), batch);
        }
        boolean onlyLoads = batch.tokens() == 0 && lastLoadedAtNanos > clockNanos;
        long nanos = onlyLoads
                ? Math.min(LOAD_POLL_NANOS, lastLoadedAtNanos - clockNanos)
                : spec.timing().passNanos(batch, cache.usage());
        clockNanos += nanos;
        return nanos;
    }

    private void schedule(Sequence sequence, Batch batch) {
        int tokens = Math.min(spec.batchTokens() - batch.tokens(), sequence.pendingTokens());
        if (sequence.loadedAtNanos > clockNanos || !makeRoom(sequence, tokens)) {
            return;
        }
        if (sequence.producedTokens > 0 && sequence.pendingTokens() == 1) {
            batch.addDecode(sequence.computedTokens);
        } else {
            batch.addPrefill(tokens, sequence.computedTokens);
        }
        cache.extend(sequence, tokens);
    }

    /** False if the sequence itself had to go. */
    private boolean makeRoom(Sequence sequence, int tokens) {
        while (!cache.hasRoom(sequence, tokens)) {
            Sequence newest = running.remove(running.size() - 1);
            cache.release(newest);
            preempted.addFirst(newest);
            preemptions++;
            if (newest == sequence) {
                return false;
            }
        }
        return true;
    }

    /** Gives a token to each sequence that is past its prefill, and returns what the pass did to the cache. */
    public List<CacheEvent> finishPass() {
        for (Sequence sequence : running) {
            if (sequence.pendingTokens() == 0) {
                sequence.producedTokens++;
                generatedTokens++;
                if (sequence.finished()) {
                    cache.release(sequence);
                }
                sequence.onToken.accept(sequence);
            }
        }
        running.removeIf(Sequence::finished);
        return cache.takeEvents();
    }

    public EngineStats stats() {
        return new EngineStats(
                running.size(),
                waiting.size() + preempted.size(),
                cache.usage(),
                promptTokens,
                cachedTokens,
                generatedTokens);
    }

    public long preemptions() {
        return preemptions;
    }

    /** How many different blocks a prompt could find. This scans the whole cache. */
    public long cachedBlocks() {
        return cache.distinctBlocks();
    }

    private boolean admitNext() {
        boolean resumes = !preempted.isEmpty();
        Collection<Sequence> queue = resumes ? preempted : waiting;
        if (queue.isEmpty() || running.size() == spec.maxSequences()) {
            return false;
        }
        Sequence first = queue.iterator().next();
        if (!cache.admit(first)) {
            return false;
        }
        queue.remove(first);
        running.add(first);
        if (first.loadedTokens > 0) {
            EngineSpec.Link link = first.handover != null
                    ? first.handover
                    : new EngineSpec.Link(0, spec.offload().loadTokenNanos());
            linkFreeAtNanos =
                    Math.max(clockNanos, linkFreeAtNanos) + Math.round(first.loadedTokens * link.tokenNanos());
            first.loadedAtNanos = linkFreeAtNanos + link.fixedNanos();
            lastLoadedAtNanos = Math.max(lastLoadedAtNanos, first.loadedAtNanos);
        }
        first.handover = null; // after a preemption, the prefill worker has let go
        if (!resumes) {
            first.cachedTokens = first.computedTokens;
            promptTokens += first.promptTokens;
            cachedTokens += first.cachedTokens;
        }
        return true;
    }
}
