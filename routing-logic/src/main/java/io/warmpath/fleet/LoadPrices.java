package io.warmpath.fleet;

/**
 * What loading an offloaded token costs one worker, as a share of computing it. Thread-safe.
 *
 * <p>A first token that comes later or sooner than predicted moves the prices of the tiers that its request loaded from, the
 * more so the more of its work was loading. A tier whose events promise blocks that are gone thus ends up with no advantage.
 */
public final class LoadPrices {
    private static final double GAIN = 0.3;

    /** A free load would never be timed as dear again. */
    private static final double LOWEST = 0.01;

    private volatile double host = 0.25;
    private volatile double disk = 0.75;

    /** The tokens that could be computed in the time that loading these takes. */
    public double of(int hostTokens, int diskTokens) {
        return host * hostTokens + disk * diskTokens;
    }

    /**
     * One step of normalised least mean squares.
     *
     * @param predictedTokens all the work expected before the first token, the loading included
     * @param slowdown the observed time over the predicted
     */
    public synchronized void observe(int hostTokens, int diskTokens, double predictedTokens, double slowdown) {
        double loaded = (double) hostTokens + diskTokens;
        // A stall says no more than that nothing was loaded.
        double errorTokens = Math.min(loaded, predictedTokens * (slowdown - 1));
        double step = GAIN * errorTokens / (loaded * loaded + predictedTokens * predictedTokens);
        host = Math.max(LOWEST, Math.min(1, host + step * hostTokens));
        disk = Math.max(LOWEST, Math.min(1, disk + step * diskTokens));
    }
}
