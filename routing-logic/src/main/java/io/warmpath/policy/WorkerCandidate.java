package io.warmpath.policy;

import io.warmpath.api.Candidate;

/** One worker as it stands for one request. All sizes are in tokens. */
public record WorkerCandidate(String address, Match match, Load load, Cache cache) implements Candidate {
    @Override
    public int promptTokens() {
        return match.promptTokens();
    }

    @Override
    public int cachedTokens() {
        return match.gpuTokens();
    }

    @Override
    public int requests() {
        return load.requests();
    }

    @Override
    public double queueSeconds() {
        return load.queueSeconds();
    }

    @Override
    public double kvCacheUsage() {
        return load.activeTokens() / cache.capacityTokens();
    }

    /**
     * How much of the prompt it holds.
     *
     * @param hostTokens those in CPU memory that continue the GPU's match
     * @param diskTokens those in slower tiers that continue both
     * @param uncachedTokens the prefill that the request would need, with loading counted at its price
     * @param runningTokens the leading ones that requests now on the worker share
     * @param sharers how many requests share them
     * @param byEvents whether the engine's KV events confirm the match
     */
    public record Match(
            int promptTokens,
            int gpuTokens,
            int hostTokens,
            int diskTokens,
            double uncachedTokens,
            int runningTokens,
            int sharers,
            boolean byEvents) {
        /** Those that the engine would report as cached. */
        public int hitTokens() {
            return gpuTokens + hostTokens + diskTokens;
        }

        /** The KV space that the request would pin beyond what is pinned already. */
        public int addedTokens() {
            return Math.max(0, promptTokens - runningTokens);
        }
    }

    /**
     * The work on it.
     *
     * @param queuedTokens the prefill that the request would wait for
     * @param queueSeconds how long that would take
     * @param speed as learned
     * @param requests those running or waiting, whoever sent them
     * @param activeTokens the KV space that they pin, with shared prefixes counted once
     * @param placements how often it has been chosen
     * @param lastPlacement the number of the latest placement, among all workers', that chose it; 0 for none
     */
    public record Load(
            double queuedTokens,
            double queueSeconds,
            PrefillSpeed speed,
            int requests,
            double activeTokens,
            long placements,
            long lastPlacement) {
        /** For tokens near the start of a prompt. */
        public double secondsPerToken() {
            return speed.secondsPerToken();
        }
    }

    /**
     * Its KV cache.
     *
     * @param indexedTokens how much of it we know the content of
     * @param recentShare how much of it is in recent use, by idle conversations too
     */
    public record Cache(int blockSize, long capacityTokens, long indexedTokens, double recentShare) {}
}
