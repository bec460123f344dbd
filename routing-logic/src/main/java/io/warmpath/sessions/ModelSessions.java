package io.warmpath.sessions;

import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.time.Throttle;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** What is known of one base model's conversations. Guarded by its {@link SessionTracker}. */
final class ModelSessions {

    private static final long WARNING_INTERVAL_NANOS = Duration.ofMinutes(10).toNanos();
    private static final long UPDATE_NANOS = Duration.ofMillis(250).toNanos();

    /** The mean size follows about this many turns. */
    private static final double TURNS_IN_MEAN = 64;

    /** Admission goes on for this many refills of a cache after the last sign that it is needed. */
    private static final double REFILLS_UNTIL_CALM = 3;

    private static final double LEAST_SECONDS_UNTIL_CALM = 10;

    final String name;
    final PauseModel pauses;
    final ThrashDetector thrashing;

    /** The turns that have ended and keep a place, oldest first. */
    final Set<Turn> idle = new LinkedHashSet<>();

    int running;
    int held;
    int workers = 1;

    /** The prompts of the turns that are admitted and have no worker yet. */
    long pendingTokens;

    double meanTokens;

    private final Throttle warnings = new Throttle();
    private long updatedNanos;
    private boolean heldLately;
    private long crowdedUntilNanos;

    ModelSessions(String name, long nowNanos) {
        this.name = name;
        this.pauses = new PauseModel(nowNanos);
        this.thrashing = new ThrashDetector(nowNanos);
        this.updatedNanos = nowNanos;
        this.crowdedUntilNanos = nowNanos;
    }

    void sawPrompt(int tokens) {
        meanTokens += meanTokens == 0 ? tokens : (tokens - meanTokens) / TURNS_IN_MEAN;
    }

    /** A turn has begun to wait, here or on another replica. */
    void sawWait() {
        heldLately = true;
    }

    /**
     * Whether conversations must have room to start. That begins when the workers thrash, since full caches alone do no
     * harm, and ends when none has had to wait for a while.
     */
    boolean isCrowded() {
        return crowdedUntilNanos - updatedNanos > 0 && pauses.keepNanos() > 0;
    }

    boolean isDue(long nowNanos) {
        return nowNanos - updatedNanos >= UPDATE_NANOS;
    }

    void update(List<Worker> current, long nowNanos) {
        double refillSeconds = current.stream()
                .limit(ModelWorkers.LARGE)
                .mapToDouble(worker -> worker.capacityTokens()
                        * worker.load().snapshot(nowNanos).secondsPerToken())
                .average()
                .orElse(1);
        updatedNanos = nowNanos;
        workers = Math.max(1, current.size());
        pauses.update(refillSeconds, nowNanos);
        thrashing.update(workers, refillSeconds, nowNanos);
        if (thrashing.isThrashing() || held > 0 || heldLately) {
            crowdedUntilNanos =
                    nowNanos + (long) (Math.max(LEAST_SECONDS_UNTIL_CALM, REFILLS_UNTIL_CALM * refillSeconds) * 1e9);
        }
        heldLately = false;
    }

    void warnOfThrashing(Consumer<String> warn, long nowNanos) {
        if (thrashing.keepsThrashing() && warnings.tryPass(WARNING_INTERVAL_NANOS, nowNanos)) {
            warn.accept("The workers of " + (name.isEmpty() ? "a pool" : "model " + name)
                    + " are thrashing: their conversations do not fit the KV caches, and over a quarter of their time goes to computing evicted turns again. Add workers"
                    + (pauses.keepNanos() > 0 ? ", or use --admit-sessions." : "."));
        }
    }

    void giveUpPlace(Turn turn) {
        turn.giveUpPlace();
        idle.remove(turn);
    }

    void expirePlaces(long nowNanos) {
        while (!idle.isEmpty()) {
            Turn oldest = idle.iterator().next();
            if (nowNanos - oldest.endedNanos < pauses.keepNanos()) {
                return;
            }
            giveUpPlace(oldest);
        }
    }
}
