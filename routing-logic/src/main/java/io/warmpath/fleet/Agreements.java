package io.warmpath.fleet;

/**
 * The self-check's verdicts on one worker.
 *
 * @param tokenIds our ids against those that the worker renders
 * @param promptCount our count against {@code usage}
 * @param cachedCount the hit that its events promised against {@code usage}
 */
public record Agreements(CheckWindow tokenIds, CheckWindow promptCount, CheckWindow cachedCount) {
    Agreements() {
        // Blocks can be evicted while a request waits, so a correct index also misses now and then.
        this(new CheckWindow(4), new CheckWindow(4), new CheckWindow(6));
    }

    public boolean tokensDisagree() {
        return tokenIds.isBroken() || promptCount.isBroken();
    }

    public boolean cacheDisagrees() {
        return cachedCount.isBroken();
    }

    public boolean inDoubt() {
        return tokenIds.isInDoubt() || promptCount.isInDoubt() || cachedCount.isInDoubt();
    }
}
