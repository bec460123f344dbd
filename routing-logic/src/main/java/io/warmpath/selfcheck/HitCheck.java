package io.warmpath.selfcheck;

import io.warmpath.engine.CacheFeature;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.index.events.HitRule;
import io.warmpath.picker.PickResult;
import java.util.EnumMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request's predicted hit, waiting to be compared with the cached tokens in {@code usage}. */
final class HitCheck {
    private static final Logger LOG = LoggerFactory.getLogger(SelfCheck.class);

    /** Pages that we join into blocks blur a hit, and a waiting request can lose its tail. */
    private static final int TOLERATED_BLOCKS = 2;

    private static final double TOLERATED_SHARE = 0.1;

    private final Worker worker;
    private final WorkerChecks checks;
    private final PickResult.EventMatch predicted;
    private final Map<HitRule, Integer> tokensByRule = new EnumMap<>(HitRule.class);

    /** Call before the request reaches the worker, and changes its cache. */
    HitCheck(Worker worker, WorkerChecks checks, PromptBlocks prompt, PickResult.EventMatch predicted) {
        this.worker = worker;
        this.checks = checks;
        this.predicted = predicted;
        if (predicted.hitTokens() == predicted.gpuTokens()) {
            for (HitRule rule : HitRule.values()) {
                tokensByRule.put(
                        rule,
                        prompt.cachedTokens(worker.blocks().usableBlocks(prompt.keys(), predicted.heldBlocks(), rule)));
            }
        }
    }

    void compare(int actual) {
        // A miss has too many causes to speak for a rule.
        if (actual >= worker.blockSize()) {
            checks.learnHitRule(
                    worker,
                    tokensByRule.keySet().stream()
                            .filter(rule -> explains(rule, actual))
                            .toList());
        }
        if (predicted.hitTokens() == 0 && actual == 0) {
            return; // an index that knew nothing would get this right too
        }
        double tolerance = Math.max(
                TOLERATED_BLOCKS * worker.blockSize(), TOLERATED_SHARE * Math.max(predicted.hitTokens(), actual));
        boolean agrees = Math.abs(predicted.hitTokens() - actual) <= tolerance;
        if ((!agrees && isBeyondEvents(actual, tolerance)) || !checks.record(checks.cachedCount, agrees, worker)) {
            return;
        }
        if (checks.cachedCount.isBroken()) {
            LOG.warn(
                    "Worker {}'s events keep mispredicting its cache (last {} tokens, against {} in usage). It is"
                            + " routed in tokens mode until they agree. Check that the event endpoint is its own.",
                    worker.id(),
                    predicted.hitTokens(),
                    actual);
        } else {
            LOG.info("Worker {}'s events predict its cache again", worker.id());
        }
    }

    private boolean explains(HitRule rule, int actual) {
        return tokensByRule.getOrDefault(rule, -1) == actual - actual % worker.blockSize();
    }

    /** Whether true events could have missed this hit. Lower tiers store and evict unannounced, and so do hidden groups. */
    private boolean isBeyondEvents(int actual, double tolerance) {
        boolean hides = worker.has(CacheFeature.HIDES_WINDOWS) || worker.has(CacheFeature.HIDES_MAMBA);
        int most = hides
                ? Math.max(predicted.hitTokens(), predicted.heldBlocks() * worker.blockSize())
                : predicted.hitTokens();
        return (hides || actual >= predicted.gpuTokens() - tolerance)
                && (worker.has(CacheFeature.OFFLOADS) || actual <= most + tolerance);
    }
}
