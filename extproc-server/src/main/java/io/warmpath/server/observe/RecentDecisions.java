package io.warmpath.server.observe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/** The latest decisions. Thread-safe. */
final class RecentDecisions {
    static final int KEPT = 10_000;

    @GuardedBy("this")
    private final Deque<DecisionRecord> newestFirst = new ArrayDeque<>();

    synchronized void add(DecisionRecord decision) {
        newestFirst.addFirst(decision);
        if (newestFirst.size() > KEPT) {
            newestFirst.removeLast();
        }
    }

    synchronized List<DecisionRecord> latest(int count) {
        return newestFirst.stream().limit(count).toList();
    }

    /** Finds a decision by its request id or its trace id. */
    synchronized Optional<DecisionRecord> find(String id) {
        return newestFirst.stream()
                .filter(decision -> decision.ids().requestId().equals(id)
                        || decision.ids().traceId().equals(id))
                .findFirst();
    }
}
