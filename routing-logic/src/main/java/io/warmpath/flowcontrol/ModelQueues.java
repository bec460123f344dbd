package io.warmpath.flowcontrol;

import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One model's classes, and whose turn it is. Guarded by the flow-control lock. */
final class ModelQueues {
    /** The shortest first-token goal of any of its classes. */
    final Optional<Duration> tightestGoal;

    final Probes probes = new Probes();

    private final ClassProfile profile;
    private final List<ClassQueue> queues;
    private final Map<String, Integer> positionByName = new HashMap<>();
    private final DeficitRoundRobin turns;
    private final FleetShares shares;
    private final String name;

    ModelQueues(String model, ClassProfile profile, AdmissionSettings settings, QueueMeter.Source meters) {
        this.profile = profile;
        this.tightestGoal = profile.classes().stream()
                .flatMap(rules -> Stream.ofNullable(settings.goalOf(rules)))
                .min(Comparator.naturalOrder());
        this.queues = profile.classes().stream()
                .map(rules -> new ClassQueue(this, rules, settings.batchTokens(), meters.meter(model, rules.name())))
                .toList();
        this.turns = new DeficitRoundRobin(
                profile.classes().stream().mapToLong(PolicyClass::quantum).toArray());
        this.shares = new FleetShares(queues);
        this.name = model;
        queues.forEach(queue -> positionByName.put(queue.rules.name(), positionByName.size()));
    }

    List<ClassQueue> all() {
        return queues;
    }

    ClassQueue queueFor(QueuedRequest request) {
        return queues.get(positionOf(profile.classOf(request.className(), request.uncachedTokens())));
    }

    boolean lacksClassOf(QueuedRequest request) {
        return request.className() != null && !profile.choices().containsKey(request.className());
    }

    /** The request whose turn has come. It is still in its queue. */
    @Nullable
    QueuedRequest next(long nowNanos) {
        List<@Nullable QueuedRequest> heads = new ArrayList<>(queues.size());
        queues.forEach(queue -> heads.add(queue.readyHead(nowNanos)));
        shares.yieldToPeers(heads, nowNanos);
        long[] costs = new long[queues.size()];
        for (int i = 0; i < costs.length; i++) {
            QueuedRequest head = heads.get(i);
            costs[i] = head == null ? DeficitRoundRobin.BLOCKED : head.cost();
        }
        int chosen = turns.next(costs);
        return chosen == DeficitRoundRobin.NONE ? null : heads.get(chosen);
    }

    /** Call before a request is removed to be dispatched. */
    void charge(ClassQueue queue, QueuedRequest request, boolean isShared, long nowNanos) {
        queue.charge(request, isShared);
        shares.served(positionOf(queue.rules), request.cost(), nowNanos);
    }

    QueueReport report(long nowNanos) {
        return new QueueReport(
                name,
                queues.stream()
                        .flatMap(queue -> Stream.ofNullable(queue.report(nowNanos)))
                        .toList());
    }

    /** Classes that only the other replica has are ignored. */
    void heard(long replica, QueueReport report, long nowNanos) {
        Map<String, QueueReport.OfClass> byName = new HashMap<>();
        report.classes().forEach(each -> byName.put(each.name(), each));
        for (int i = 0; i < queues.size(); i++) {
            QueueReport.OfClass told = byName.get(queues.get(i).rules.name());
            queues.get(i).heard(replica, told, nowNanos);
            shares.served(i, told == null ? 0 : told.servedTokens(), nowNanos);
        }
    }

    void remove(ClassQueue queue, QueuedRequest request) {
        queue.remove(request);
        if (queue.isEmpty()) {
            turns.emptied(positionOf(queue.rules));
        }
    }

    long size() {
        return queues.stream().mapToLong(ClassQueue::size).sum();
    }

    private int positionOf(PolicyClass rules) {
        return Objects.requireNonNull(positionByName.get(rules.name()));
    }

    void closeMeters() {
        queues.forEach(queue -> queue.meter.close());
    }

    boolean hasDefaultClassOnly() {
        return profile.equals(ClassProfile.DEFAULT);
    }
}
