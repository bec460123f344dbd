package io.warmpath.simulation.engine;

/**
 * What an engine's metrics show. Token counts are totals since it started.
 *
 * @param kvUsage the share of blocks that running requests hold; idle cached blocks do not count
 */
public record EngineStats(
        int running, int waiting, double kvUsage, long promptTokens, long cachedTokens, long generatedTokens) {}
