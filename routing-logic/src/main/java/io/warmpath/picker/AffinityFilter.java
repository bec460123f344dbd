package io.warmpath.picker;

import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.index.LruMap;
import io.warmpath.picker.PrefixMatches.WorkerMatch;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Narrows a choice to a session's worker, or else to workers that have the request's adapter loaded, or else a slot
 * for it, before any policy sees it. A preferred worker is passed over when it is much busier than the rest.
 * Not thread-safe: {@link WorkerPicker} guards it.
 */
final class AffinityFilter {
    // Both must be exceeded: the ratio alone would trip in an idle fleet, and the margin alone in a busy one.
    private static final double OVERLOAD_RATIO = 1.5;
    private static final int OVERLOAD_MARGIN = 8;

    private final Map<Long, WorkerId> sessionWorkers;

    AffinityFilter(int maxSessions) {
        sessionWorkers = new LruMap<>(maxSessions);
    }

    List<WorkerMatch> narrow(List<WorkerMatch> matches, AffinityKey key, long nowNanos) {
        if (key.session() == null && key.adapter() == null) {
            return matches;
        }
        double mean = matches.stream()
                .mapToInt(match -> match.worker().load().requests(nowNanos))
                .average()
                .orElse(0);
        double limit = Math.max(OVERLOAD_RATIO * mean, mean + OVERLOAD_MARGIN);
        List<WorkerMatch> withRoom = matches.stream()
                .filter(match -> match.worker().load().requests(nowNanos) <= limit)
                .toList();
        WorkerId sessionWorker = sessionWorker(key);
        String adapter = key.adapter();
        return Stream.<Predicate<Worker>>of(
                        worker -> worker.id().equals(sessionWorker),
                        worker -> adapter != null
                                && worker.adapters().isLoaded(adapter)
                                && worker.adapters().hasSlotFor(adapter),
                        worker -> adapter != null && worker.adapters().hasSlotFor(adapter))
                .map(preferred -> withRoom.stream()
                        .filter(match -> preferred.test(match.worker()))
                        .toList())
                .filter(preferred -> !preferred.isEmpty())
                .findFirst()
                .orElse(matches);
    }

    @Nullable
    WorkerId sessionWorker(AffinityKey key) {
        return key.session() == null ? null : sessionWorkers.get(key.session());
    }

    void placed(AffinityKey key, Worker worker) {
        if (key.session() != null) {
            sessionWorkers.put(key.session(), worker.id());
        }
    }
}
