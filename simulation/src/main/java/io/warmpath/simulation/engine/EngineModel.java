package io.warmpath.simulation.engine;

import java.util.ArrayList;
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
 * running sequences, oldest first, then admits waiting ones until one does not fit. The same calls and seed give the
 * same results. Not thread-safe.
 */
public final class EngineModel {
    private final EngineSpec spec;
    private final PrefixCache cache;
    private final Set<Sequence> waiting = new LinkedHashSet<>();
    private final List<Sequence> running = new ArrayList<>();
    private long promptTokens;
    private long cachedTokens;
    private long generatedTokens;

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
        if (!waiting.remove(sequence) && running.remove(sequence)) {
            cache.release(sequence);
        }
    }

    public boolean hasWork() {
        return !running.isEmpty() || !waiting.isEmpty();
    }

    /** Schedules a pass, and returns the nanoseconds that it takes. */
    public long startPass() {
        int budget = spec.batchTokens();
        int prefillTokens = 0;
        boolean decodes = false;
        for (int next = 0; budget > 0 && (next < running.size() || admitNext()); next++) {
            Sequence sequence = running.get(next);
            int tokens = Math.min(budget, sequence.pendingTokens());
            cache.extend(sequence, tokens);
            budget -= tokens;
            if (sequence.producedTokens == 0) {
                prefillTokens += tokens;
            } else {
                decodes = true;
            }
        }
        return spec.timing().passNanos(prefillTokens, decodes, cache.usage());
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
                running.size(), waiting.size(), cache.usage(), promptTokens, cachedTokens, generatedTokens);
    }

    /** How many different blocks a prompt could find. This scans the whole cache. */
    public long cachedBlocks() {
        return cache.distinctBlocks();
    }

    private boolean admitNext() {
        if (waiting.isEmpty() || running.size() == spec.maxSequences()) {
            return false;
        }
        Sequence first = waiting.iterator().next();
        if (!cache.admit(first)) {
            return false;
        }
        waiting.remove(first);
        running.add(first);
        promptTokens += first.promptTokens;
        cachedTokens += first.cachedTokens;
        return true;
    }
}
