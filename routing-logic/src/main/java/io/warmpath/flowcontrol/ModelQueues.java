package io.warmpath.flowcontrol;

import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One model's classes, and whose turn it is. Guarded by the flow-control lock. */
final class ModelQueues {
    private final ClassProfile profile;
    private final List<ClassQueue> queues;
    private final Map<String, Integer> positionByName = new HashMap<>();
    private final DeficitRoundRobin turns;

    ModelQueues(String model, ClassProfile profile, int batchTokens, QueueMeter.Source meters) {
        this.profile = profile;
        this.queues = profile.classes().stream()
                .map(rules -> new ClassQueue(this, rules, batchTokens, meters.meter(model, rules.name())))
                .toList();
        this.turns = new DeficitRoundRobin(
                profile.classes().stream().mapToLong(PolicyClass::quantum).toArray());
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
        long[] costs = new long[queues.size()];
        for (int i = 0; i < costs.length; i++) {
            QueuedRequest head = queues.get(i).readyHead(nowNanos);
            heads.add(head);
            costs[i] = head == null ? DeficitRoundRobin.BLOCKED : head.cost();
        }
        int chosen = turns.next(costs);
        return chosen == DeficitRoundRobin.NONE ? null : heads.get(chosen);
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
}
