package io.warmpath.selfcheck;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.warmpath.fleet.Worker;
import io.warmpath.index.events.HitRule;
import io.warmpath.time.Throttle;
import java.util.List;
import java.util.Optional;

/** The self-check's results for one worker. Thread-safe. */
public final class WorkerChecks {
    /** Our token ids against those that the worker renders. */
    public final CheckWindow tokenIds = new CheckWindow(4);

    /** Our count of the prompt's tokens against {@code usage}. */
    public final CheckWindow promptCount = new CheckWindow(4);

    /** The hit that KV events promised against {@code usage}. Blocks can be evicted while a request waits, so it may miss more. */
    public final CheckWindow cachedCount = new CheckWindow(6);

    /** Paces the requests that are compared. */
    public final Throttle samples = new Throttle();

    final Throttle timings = new Throttle();

    /** The rules that explained the last hit, if the worker's own did not. */
    @GuardedBy("this")
    private List<HitRule> betterRules = List.of();

    boolean tokensDisagree() {
        return tokenIds.isBroken() || promptCount.isBroken();
    }

    boolean inDoubt() {
        return tokenIds.isInDoubt() || promptCount.isInDoubt() || cachedCount.isInDoubt();
    }

    /** Records a comparison in one of the windows. Returns whether that broke or restored the check. */
    synchronized boolean record(CheckWindow check, boolean agrees, Worker worker) {
        boolean changed = check.record(agrees);
        worker.setDisagreement(tokensDisagree(), cachedCount.isBroken());
        return changed;
    }

    /** Takes the rules that explain one hit. The worker gets another rule once that has beaten its own twice running. */
    synchronized void learnHitRule(Worker worker, List<HitRule> explaining) {
        if (explaining.contains(worker.blocks().hitRule())) {
            betterRules = List.of();
            return;
        }
        List<HitRule> before = betterRules;
        Optional<HitRule> twice = explaining.stream().filter(before::contains).findFirst();
        twice.ifPresent(worker.blocks()::setHitRule);
        betterRules = twice.isPresent() ? List.of() : explaining;
    }
}
