package io.warmpath.simulation.replay;

/** The results of one policy class's measured requests. Only the replay changes it. */
public final class ClassOutcome {
    private final Latencies firstToken = new Latencies();
    private final Latencies queued = new Latencies();
    private long uncachedTokens;
    private long rejected;

    void answered(double firstTokenMillis, double queuedMillis, int uncached) {
        firstToken.add(firstTokenMillis);
        queued.add(queuedMillis);
        uncachedTokens += uncached;
    }

    void reject() {
        rejected++;
    }

    /** Includes the wait in the class's queue. */
    public Latencies firstToken() {
        return firstToken;
    }

    public Latencies queued() {
        return queued;
    }

    public long uncachedTokens() {
        return uncachedTokens;
    }

    public long rejected() {
        return rejected;
    }
}
