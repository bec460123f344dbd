package io.warmpath.flowcontrol;

import io.warmpath.fleet.Worker;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Makes one model's queues yield to other replicas' queues that have a better claim. Guarded by the flow-control lock.
 *
 * <p>No replica asks another's leave. Each counts what all have let through for each class and tenant, and holds back
 * those that are ahead of one that waits anywhere. Reports are late, so some lead is tolerated. If yielding brings no
 * progress, the replicas disagree or one is stuck, and then the lead is forgiven.
 */
final class FleetShares {
    private static final long PATIENCE_NANOS = Duration.ofMillis(500).toNanos();

    /** The lead that is tolerated is about what the fleet lets through in this time, and a few requests more. */
    private static final double REPORT_DELAY_SECONDS = 0.25;

    private static final int TOLERATED_REQUESTS = 2;

    /** A class that its own thresholds hold back saves up no more than this many tolerated leads. */
    private static final int MOST_LEADS_SAVED = 4;

    private final List<ClassQueue> queues;

    /** For each class, the uncached tokens that the fleet has let through, in quanta. */
    private final double[] rounds;

    private double recentTokens;
    private long servedAtNanos;
    private boolean yielding;
    private long yieldingSinceNanos;

    FleetShares(List<ClassQueue> queues) {
        this.queues = queues;
        this.rounds = new double[queues.size()];
    }

    /** Here or on another replica. */
    void served(int position, long tokens, long nowNanos) {
        if (tokens > 0) {
            rounds[position] += (double) tokens / queues.get(position).rules.quantum();
            recentTokens = recentTokens(nowNanos) + tokens;
            servedAtNanos = nowNanos;
            yielding = false;
        }
    }

    private double recentTokens(long nowNanos) {
        return recentTokens == 0
                ? 0
                : recentTokens * Math.exp(-(nowNanos - servedAtNanos) / 1e9 / REPORT_DELAY_SECONDS);
    }

    /** Takes out of {@code heads}, each class's request that could go now, those that should let others go first. */
    void yieldToPeers(List<@Nullable QueuedRequest> heads, long nowNanos) {
        QueuedRequest any = heads.stream().filter(Objects::nonNull).findFirst().orElse(null);
        boolean alone = queues.stream().noneMatch(ClassQueue::waitsElsewhere);
        if (alone || (yielding && nowNanos - yieldingSinceNanos >= PATIENCE_NANOS)) {
            Arrays.fill(rounds, 0);
            queues.forEach(ClassQueue::forgiveTenants);
            yielding = false;
            return;
        } else if (any == null) {
            yielding = false;
            return;
        }
        List<Worker> workers = any.selector.select(nowNanos);
        boolean[] competes = new boolean[rounds.length];
        double least = Double.POSITIVE_INFINITY;
        for (int i = 0; i < rounds.length; i++) {
            competes[i] = heads.get(i) != null || queues.get(i).couldGoElsewhere(workers, nowNanos);
            least = competes[i] ? Math.min(least, rounds[i]) : least;
        }
        for (int i = 0; i < rounds.length; i++) {
            ClassQueue queue = queues.get(i);
            QueuedRequest head = heads.get(i);
            double toleratedTokens = recentTokens(nowNanos) + TOLERATED_REQUESTS * (head == null ? any : head).cost();
            double toleratedRounds = 1 + toleratedTokens / queue.rules.quantum();
            if (!competes[i]) {
                boolean waits = !queue.isEmpty() || queue.waitsElsewhere();
                rounds[i] = Math.max(rounds[i], waits ? least - MOST_LEADS_SAVED * toleratedRounds : least);
            } else if (head != null
                    && (rounds[i] - least > toleratedRounds
                            || queue.isOutrankedElsewhere(head, toleratedTokens, nowNanos))) {
                heads.set(i, null);
                queue.yielded();
            }
        }
        if (!yielding && heads.stream().allMatch(Objects::isNull)) {
            yielding = true;
            yieldingSinceNanos = nowNanos;
        }
    }
}
