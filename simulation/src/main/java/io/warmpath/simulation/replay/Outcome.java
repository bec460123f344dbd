package io.warmpath.simulation.replay;

import io.warmpath.api.Decision;
import io.warmpath.api.QueueHints;
import io.warmpath.simulation.trace.TraceRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What one replay measured, over the requests after its warm-up. Only the replay changes it. */
public final class Outcome {
    /** One answered request. */
    record Answer(
            TraceRequest request,
            Decision decision,
            int worker,
            int cachedTokens,
            int pooledTokens,
            long firstTokenNanos,
            long totalNanos) {}

    private final List<Goal> goals;
    private final long[] withinGoal;
    private final long[] subjectToGoal;
    private final Latencies firstToken = new Latencies();
    private final Latencies perToken = new Latencies();
    private final Latencies total = new Latencies();
    private final SortedMap<String, ClassOutcome> byClass = new TreeMap<>();
    private final long[] requestsByWorker;
    private long promptTokens;
    private long cachedTokens;
    private long pooledTokens;
    private long remotePrefills;
    private long tooLong;
    private long failed;
    private long preemptions;
    private long sent;
    private long sentInAll;
    private long firstSentNanos;
    private long lastSentNanos;
    private long turnsEnded;
    private long turnsEndedByLastSent;
    private long longestWaitNanos;
    private boolean overloaded;

    Outcome(List<Goal> goals, int workers) {
        this.goals = goals;
        this.withinGoal = new long[goals.size()];
        this.subjectToGoal = new long[goals.size()];
        this.requestsByWorker = new long[workers];
    }

    void sent(boolean measured, long nowNanos) {
        sentInAll++;
        if (!measured) {
            return;
        }
        if (sent++ == 0) {
            firstSentNanos = nowNanos;
            turnsEnded = 0;
        }
        lastSentNanos = nowNanos;
        turnsEndedByLastSent = turnsEnded;
    }

    /** From the first measured request to the last. */
    public Duration sendingTime() {
        return Duration.ofNanos(lastSentNanos - firstSentNanos);
    }

    /** A request was answered, measured or not. */
    void turnEnded() {
        turnsEnded++;
    }

    /** A request got its first token, measured or not. */
    void waited(long nanos) {
        longestWaitNanos = Math.max(longestWaitNanos, nanos);
    }

    void answered(Answer answer) {
        TraceRequest request = answer.request();
        double firstMillis = (double) answer.firstTokenNanos() / 1e6;
        double totalMillis = (double) answer.totalNanos() / 1e6;
        double perTokenMillis = (totalMillis - firstMillis) / Math.max(1, request.outputTokens() - 1);
        firstToken.add(firstMillis);
        total.add(totalMillis);
        if (request.outputTokens() > 1) {
            perToken.add(perTokenMillis);
        }
        Decision decision = answer.decision();
        String policyClass = classOf(request, decision);
        if (policyClass != null) {
            classNamed(policyClass)
                    .answered(
                            firstMillis,
                            (double) decision.waited().toNanos() / 1e6,
                            request.prompt().tokens() - answer.cachedTokens());
        }
        judge(policyClass, firstMillis, perTokenMillis);
        requestsByWorker[answer.worker()]++;
        promptTokens += request.prompt().tokens();
        cachedTokens += answer.cachedTokens();
        pooledTokens += answer.pooledTokens();
    }

    /** The class that admitted or rejected the request, or else the one that the trace gave it. */
    private static @Nullable String classOf(TraceRequest request, @Nullable Decision decision) {
        QueueHints hints = request.hints();
        if (decision != null && !decision.policyClass().isEmpty()) {
            return decision.policyClass();
        }
        return hints.assignedClass() != null ? hints.assignedClass() : hints.policyClass();
    }

    /** NaN for a request without an answer, which misses every goal. */
    private void judge(@Nullable String policyClass, double firstMillis, double perTokenMillis) {
        for (int i = 0; i < goals.size(); i++) {
            Goal goal = goals.get(i);
            if (goal.appliesTo(policyClass)) {
                subjectToGoal[i]++;
                withinGoal[i] +=
                        firstMillis <= goal.firstTokenMillis() && perTokenMillis <= goal.perTokenMillis() ? 1 : 0;
            }
        }
    }

    void prefilledBy(int worker) {
        remotePrefills++;
        requestsByWorker[worker]++;
    }

    void rejected(String policyClass) {
        classNamed(policyClass).reject();
        judge(policyClass, Double.NaN, Double.NaN);
    }

    private ClassOutcome classNamed(String name) {
        return byClass.computeIfAbsent(name, unused -> new ClassOutcome());
    }

    void requestFailed(TraceRequest request, Decision decision) {
        failed++;
        judge(classOf(request, decision), Double.NaN, Double.NaN);
    }

    void preempted(long count) {
        preemptions += count;
    }

    void skippedAsTooLong(TraceRequest request, boolean measured) {
        tooLong++;
        if (measured) {
            judge(classOf(request, null), Double.NaN, Double.NaN);
        }
    }

    void stoppedAsOverloaded() {
        overloaded = true;
    }

    public Latencies firstToken() {
        return firstToken;
    }

    /** Each request's mean time between tokens. */
    public Latencies perToken() {
        return perToken;
    }

    public Latencies total() {
        return total;
    }

    /** By the class that admitted a request or, with no policy classes, by the one that the trace gave it. */
    public SortedMap<String, ClassOutcome> byClass() {
        return Collections.unmodifiableSortedMap(byClass);
    }

    public long rejected() {
        return byClass.values().stream().mapToLong(ClassOutcome::rejected).sum();
    }

    /** Requests that got an error, or whose worker crashed. */
    public long failed() {
        return failed;
    }

    /** How often a running request lost its KV blocks to others, the warm-up included. */
    public long preemptions() {
        return preemptions;
    }

    public List<Long> requestsByWorker() {
        return Arrays.stream(requestsByWorker).boxed().toList();
    }

    /** The busiest worker's requests over the mean. */
    public double imbalance() {
        return (double) Collections.max(requestsByWorker())
                * requestsByWorker.length
                / (double) (total.count() + remotePrefills);
    }

    /** The requests whose prompt a prefill worker computed. */
    public double remotePrefillShare() {
        return (double) remotePrefills / (double) total.count();
    }

    public double cachedShare() {
        return (double) cachedTokens / (double) promptTokens;
    }

    /** 0 unless the replay kept a pooled cache. */
    public double pooledShare() {
        return (double) pooledTokens / (double) promptTokens;
    }

    /** Lower than the rate asked for where requests wait for slow answers. Not finite if all were sent at once. */
    public double sentPerSecond() {
        return (double) (sent - 1) * 1e9 / (double) (lastSentNanos - firstSentNanos);
    }

    /** Answers a second, from the first measured request's sending to the last's. */
    public double turnsPerSecond() {
        return (double) turnsEndedByLastSent * 1e9 / (double) (lastSentNanos - firstSentNanos);
    }

    /** For a first token. The warm-up counts too, so that an agent that was starved from the start shows. */
    public double longestWaitMillis() {
        return (double) longestWaitNanos / 1e6;
    }

    /** NaN if no measured request is of the goal's class. */
    public double shareWithin(Goal goal) {
        int i = goals.indexOf(goal);
        return overloaded ? 0 : (double) withinGoal[i] / (double) subjectToGoal[i];
    }

    /** Whether it meets all of them. */
    public boolean meetsGoal() {
        return !overloaded && goals.stream().allMatch(goal -> shareWithin(goal) >= goal.share());
    }

    /** How much of a load was really offered. A trace's warm-up may be busier than its rest, so the whole run counts too. */
    public double offered(OfferedLoad load) {
        double rate = Math.max(sentPerSecond(), (double) sentInAll * 1e9 / (double) lastSentNanos);
        return load instanceof OfferedLoad.Rate && rate < load.amount() ? rate : load.amount();
    }

    /** Requests, including the warm-up's, that were left out because some worker's cache could not hold them. */
    public long tooLong() {
        return tooLong;
    }

    /** Whether the replay stopped early because its queues kept growing. The other figures then mean little. */
    public boolean overloaded() {
        return overloaded;
    }
}
