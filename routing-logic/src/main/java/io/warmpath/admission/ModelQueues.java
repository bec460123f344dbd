package io.warmpath.admission;

import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One model's classes, and whose turn it is. Guarded by the admission lock. */
final class ModelQueues {
    /** A waiter whose turn has come. It is still in its queue. */
    record Turn(ClassQueue queue, Waiter waiter) {}

    private final ClassProfile profile;
    private final List<ClassQueue> queues;
    private final Map<String, Integer> positionByName = new HashMap<>();
    private final DeficitRoundRobin turns;

    ModelQueues(String model, ClassProfile profile, int batchTokens, QueueMeter.Source meters) {
        this.profile = profile;
        this.queues = profile.classes().stream()
                .map(rules -> new ClassQueue(rules, batchTokens, meters.meter(model, rules.name())))
                .toList();
        this.turns = new DeficitRoundRobin(
                profile.classes().stream().mapToLong(PolicyClass::quantum).toArray());
        queues.forEach(queue -> positionByName.put(queue.rules.name(), positionByName.size()));
    }

    List<ClassQueue> all() {
        return queues;
    }

    ClassQueue queueFor(Applicant.Request request) {
        ClassQueue queue = queues.get(positionOf(profile.classOf(request.choice(), request.uncachedTokens())));
        if (request.choice() != null && !profile.choices().containsKey(request.choice())) {
            queue.meter.misnamed();
        }
        return queue;
    }

    @Nullable
    Turn next(long nowNanos) {
        List<@Nullable Waiter> heads = new ArrayList<>(queues.size());
        long[] costs = new long[queues.size()];
        for (int i = 0; i < costs.length; i++) {
            Waiter head = queues.get(i).readyHead(nowNanos);
            heads.add(head);
            costs[i] = head == null ? DeficitRoundRobin.BLOCKED : head.request.cost();
        }
        int chosen = turns.next(costs);
        return chosen == DeficitRoundRobin.NONE
                ? null
                : new Turn(queues.get(chosen), Objects.requireNonNull(heads.get(chosen)));
    }

    /** Returns whether it was still there. */
    boolean remove(ClassQueue queue, Waiter waiter) {
        boolean removed = queue.remove(waiter);
        if (queue.isEmpty()) {
            turns.emptied(positionOf(queue.rules));
        }
        return removed;
    }

    private int positionOf(PolicyClass rules) {
        return Objects.requireNonNull(positionByName.get(rules.name()));
    }
}
