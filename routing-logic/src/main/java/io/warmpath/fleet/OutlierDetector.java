package io.warmpath.fleet;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Judges one worker by how its requests progress and end, and ejects it if they go clearly worse than on the model's other
 * workers. Without this, a worker that fails quickly would look idle and attract everything. Thread-safe.
 *
 * <p><b>Failures.</b> Each outcome adds to a cumulative sum of log-likelihood ratios (CUSUM): a failure raises the evidence
 * that this worker fails more often than its peers, and a success lowers it. Among healthy peers, three failures in a row
 * eject a worker, and so does any lasting rate over a tenth. When all workers fail alike, the evidence hardly grows.
 *
 * <p><b>Stalls.</b> A request that is overdue counts as a failure, unless a later request was answered meanwhile: then
 * the worker is making progress, and this request is merely long. Nor does it count while all other workers are slow too.
 *
 * <p><b>Watching.</b> Most streams are not watched, so their error events and first tokens go unseen. Streams that end
 * unusually early or late, or not at all, and any failure, make the worker a suspect whose responses are watched.
 *
 * <p><b>Probing.</b> After an ejection the worker gets one request at a time, and twice as many after each answer.
 */
public final class OutlierDetector {
    private static final Logger LOG = LoggerFactory.getLogger(OutlierDetector.class);

    private static final double HEALTHY_FAILURE_RATE = 0.01;

    /** A sick worker is taken to fail this share of the requests that its peers would serve. */
    private static final double SICK_FAILURE_RATE = 0.3;

    private static final double EVIDENCE_TO_EJECT = 10;

    /** A stall takes long to see, so two must be enough. */
    private static final double STALL_WEIGHT = 1.6;

    private static final double NEARLY_ALL = 0.7;
    private static final double RATE_SMOOTHING = 0.1;
    private static final double RATE_FADE_NANOS = Duration.ofMinutes(1).toNanos();
    private static final long FIRST_EJECTION_NANOS = Duration.ofSeconds(10).toNanos();
    private static final long LONGEST_EJECTION_NANOS = Duration.ofSeconds(80).toNanos();
    private static final int PROBES_TO_RETURN = 4;

    /** A request is overdue after this many times the model's 95th percentile and its own expected prefill. */
    private static final int OVERDUE_FACTOR = 4;

    private static final long SOONEST_OVERDUE_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long STALL_CHECK_NANOS = Duration.ofMillis(100).toNanos();
    private static final int SHORT_STREAMS_TO_SUSPECT = 3;
    private static final int WATCHED_ON_SUSPICION = 2;

    /** How a request failed. */
    public enum Failure {
        ERROR_STATUS,
        ERROR_EVENT,
        /** The worker broke the connection in the middle of its response. */
        RESET,
        /** The gateway went to a fallback instead. */
        UNREACHABLE,
        STALL;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** One request's wait for its first token, or for its whole response if that is not streamed. */
    public static final class Wait {
        private final boolean streams;
        private final long startNanos;
        private final long prefillNanos;
        private volatile boolean stalled;

        private Wait(boolean streams, long startNanos, long prefillNanos) {
            this.streams = streams;
            this.startNanos = startNanos;
            this.prefillNanos = prefillNanos;
        }

        public boolean hasStalled() {
            return stalled;
        }
    }

    private record Rate(double share, long atNanos) {}

    private final WorkerId worker;
    private final Map<Failure, Long> failures = new ConcurrentHashMap<>();
    private volatile Baseline baseline = new Baseline();
    private volatile Rate failureRate = new Rate(0, 0);

    // For other workers' detectors, which cannot take this one's lock.
    private volatile @Nullable Wait oldestWait;
    private volatile @Nullable Long lastOverdueNanos;

    /** The requests that are neither answered nor judged yet, oldest first. */
    @GuardedBy("this")
    private final Set<Wait> waits = new LinkedHashSet<>();

    @GuardedBy("this")
    private final Set<Wait> probes = new HashSet<>();

    @GuardedBy("this")
    private @Nullable Wait latestAnswered;

    @GuardedBy("this")
    private double evidence;

    @GuardedBy("this")
    private long ejectionNanos;

    @GuardedBy("this")
    private long ejectedAtNanos;

    @GuardedBy("this")
    private int probesAnswered = PROBES_TO_RETURN;

    @GuardedBy("this")
    private long stallsCheckedAtNanos;

    @GuardedBy("this")
    private long lastEndNanos;

    @GuardedBy("this")
    private int shortStreams;

    @GuardedBy("this")
    private int toWatch;

    OutlierDetector(WorkerId worker) {
        this.worker = worker;
    }

    void compareWith(Baseline model) {
        baseline = model;
    }

    /** Whether the worker should get no further request now. */
    public synchronized boolean isAvoided(long nowNanos) {
        return isEjected(nowNanos) || (probesAnswered < PROBES_TO_RETURN && probes.size() >= 1 << probesAnswered);
    }

    public synchronized boolean isEjected(long nowNanos) {
        if (!waits.isEmpty() && nowNanos - stallsCheckedAtNanos >= STALL_CHECK_NANOS) {
            stallsCheckedAtNanos = nowNanos;
            for (Wait wait : List.copyOf(waits)) {
                judge(wait, nowNanos);
            }
        }
        return isServingEjection(nowNanos);
    }

    @GuardedBy("this")
    private boolean isServingEjection(long nowNanos) {
        return ejectionNanos > 0 && nowNanos - ejectedAtNanos < ejectionNanos;
    }

    /** Whether a new stream should be watched. {@code openRequests} includes that stream. */
    public synchronized boolean wantsWatched(int openRequests, long nowNanos) {
        if (openRequests <= 1) {
            lastEndNanos = nowNanos;
        } else if (isUnusuallyLong(nowNanos - lastEndNanos)) {
            return true;
        }
        boolean onSuspicion = toWatch > 0;
        toWatch -= onSuspicion ? 1 : 0;
        return onSuspicion || evidence > 0;
    }

    private boolean isUnusuallyLong(long nanos) {
        long usual = baseline.stream.p95Nanos;
        return usual >= 0 && nanos > Math.max(SOONEST_OVERDUE_NANOS, 2 * usual);
    }

    /** Starts a wait. {@code prefillNanos} is how long the prefill should take, or negative if there is no telling. */
    public synchronized Wait await(boolean streams, long prefillNanos, long nowNanos) {
        Wait wait = new Wait(streams, nowNanos, prefillNanos);
        if (prefillNanos >= 0) {
            waits.add(wait);
            oldestWait = waits.iterator().next();
        }
        if (probesAnswered < PROBES_TO_RETURN) {
            probes.add(wait);
        }
        return wait;
    }

    /** The worker produced what the request waited for. */
    public synchronized void answered(Wait wait, long nowNanos) {
        judge(wait, nowNanos);
        forget(wait);
        probesAnswered += probes.remove(wait) && !wait.stalled ? 1 : 0;
        if (wait.prefillNanos >= 0 && (latestAnswered == null || wait.startNanos - latestAnswered.startNanos > 0)) {
            latestAnswered = wait;
        }
        // One slow worker must not make slowness usual. Slowness that other workers share must.
        if (wait.prefillNanos >= 0
                && (!wait.stalled
                        || Arrays.stream(baseline.failureRatesBeside(this, nowNanos))
                                        .max()
                                        .orElse(1)
                                > RATE_SMOOTHING / 2)) {
            usualFor(wait).add(nowNanos - wait.startNanos);
        }
    }

    /** Nothing more will be seen of the wait. A client that leaves before the request is overdue blames nobody. */
    public synchronized void abandon(Wait wait, long nowNanos) {
        judge(wait, nowNanos);
        forget(wait);
        probes.remove(wait);
    }

    @GuardedBy("this")
    private void judge(Wait wait, long nowNanos) {
        long usual = usualFor(wait).p95Nanos;
        long allowed = Math.max(SOONEST_OVERDUE_NANOS, OVERDUE_FACTOR * usual) + OVERDUE_FACTOR * wait.prefillNanos;
        if (usual >= 0
                && nowNanos - wait.startNanos > allowed
                && forget(wait)
                && (latestAnswered == null || latestAnswered.startNanos - wait.startNanos <= 0)) {
            lastOverdueNanos = nowNanos;
            if (!baseline.allAreSlowBeside(this, allowed / 2, nowNanos)) {
                wait.stalled = true;
                failed(Failure.STALL, nowNanos);
            }
        }
    }

    @GuardedBy("this")
    private boolean forget(Wait wait) {
        boolean wasWaiting = waits.remove(wait);
        oldestWait = waits.isEmpty() ? null : waits.iterator().next();
        return wasWaiting;
    }

    /** Whether a request has waited this long, or one was overdue within as long. Takes no lock. */
    boolean isSlow(long nanos, long nowNanos) {
        Wait oldest = oldestWait;
        Long overdue = lastOverdueNanos;
        return (oldest != null && nowNanos - oldest.startNanos > nanos)
                || (overdue != null && nowNanos - overdue < nanos);
    }

    private Baseline.Durations usualFor(Wait wait) {
        return wait.streams ? baseline.firstToken : baseline.wholeResponse;
    }

    /** A stream has ended, however it did. */
    public synchronized void streamEnded(long lastedNanos, long nowNanos) {
        shortStreams = lastedNanos < baseline.stream.medianNanos / 4 ? shortStreams + 1 : 0;
        if (shortStreams >= SHORT_STREAMS_TO_SUSPECT || isUnusuallyLong(lastedNanos)) {
            shortStreams = 0;
            toWatch = WATCHED_ON_SUSPICION;
        }
        if (evidence == 0) {
            baseline.stream.add(lastedNanos);
        }
    }

    /** A request has ended with no sign of failure. */
    public synchronized void succeeded(long nowNanos) {
        lastEndNanos = nowNanos;
        observe(0, nowNanos);
        // What was sent before an ejection says nothing of the worker's recovery.
        if (!isServingEjection(nowNanos)) {
            evidence = Math.max(0, evidence + Math.log(1 - SICK_FAILURE_RATE));
            if (evidence == 0) {
                ejectionNanos = 0;
                probesAnswered = PROBES_TO_RETURN;
            }
        }
    }

    public synchronized void failed(Failure how, long nowNanos) {
        failures.merge(how, 1L, Long::sum);
        observe(1, nowNanos);
        if (isServingEjection(nowNanos)) {
            return;
        }
        double[] others = baseline.failureRatesBeside(this, nowNanos);
        // Usually the median peer is the measure. But most workers can be broken at once, and then the best one is.
        int peer = failsNearlyAll(nowNanos) ? 0 : (others.length - 1) / 2;
        double peersRate = Math.max(HEALTHY_FAILURE_RATE, others.length == 0 ? 0 : others[peer]);
        double weight = Math.log((peersRate + SICK_FAILURE_RATE * (1 - peersRate)) / peersRate);
        evidence += switch (how) {
            case STALL -> STALL_WEIGHT * weight;
            // The same request has been counted as a success, since its stream ended like any other.
            case RESET -> weight - Math.log(1 - SICK_FAILURE_RATE);
            default -> weight;
        };
        if (evidence >= EVIDENCE_TO_EJECT) {
            // So that one more failure ejects it again, until it has served about ten requests.
            evidence = EVIDENCE_TO_EJECT;
            ejectionNanos =
                    ejectionNanos == 0 ? FIRST_EJECTION_NANOS : Math.min(LONGEST_EJECTION_NANOS, 2 * ejectionNanos);
            ejectedAtNanos = nowNanos;
            probesAnswered = 0;
            probes.clear();
            LOG.warn(
                    "Worker {} keeps failing requests (last: {}), and is ejected for {} s",
                    worker,
                    how.label(),
                    Duration.ofNanos(ejectionNanos).toSeconds());
        }
    }

    @GuardedBy("this")
    private void observe(double failure, long nowNanos) {
        double before = failureRate(nowNanos);
        if (failure > 0 || before > 0) {
            failureRate = new Rate(before + RATE_SMOOTHING * (failure - before), nowNanos);
        }
    }

    boolean failsNearlyAll(long nowNanos) {
        return failureRate(nowNanos) > NEARLY_ALL;
    }

    /** Over about its last ten requests. Takes no lock, since other workers' detectors ask under their own. */
    public double failureRate(long nowNanos) {
        Rate last = failureRate;
        return last.share() == 0
                ? 0
                : last.share() * Math.exp(-Math.max(0, nowNanos - last.atNanos()) / RATE_FADE_NANOS);
    }

    /** Since the worker joined. */
    public long failures(Failure how) {
        return failures.getOrDefault(how, 0L);
    }
}
