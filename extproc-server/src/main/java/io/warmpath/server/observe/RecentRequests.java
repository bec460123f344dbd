package io.warmpath.server.observe;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The latest requests. Thread-safe. */
public final class RecentRequests {
    public static final int KEPT = 10_000;

    @GuardedBy("this")
    private final Deque<RequestRecord> newestFirst = new ArrayDeque<>();

    @GuardedBy("this")
    private long count;

    synchronized RequestRecord add(DecisionRecord decision) {
        RequestRecord request = new RequestRecord(++count, decision);
        newestFirst.addFirst(request);
        if (newestFirst.size() > KEPT) {
            newestFirst.removeLast();
        }
        return request;
    }

    /** A copy, so that a search holds up no request. */
    public synchronized List<RequestRecord> newestFirst() {
        return new ArrayList<>(newestFirst);
    }

    /** All with this request id or trace id, newest first. */
    public List<RequestRecord> withId(String id) {
        return newestFirst().stream()
                .filter(request -> request.decision().ids().matches(id))
                .toList();
    }

    /** Marks the latest request with this id that the worker answered or is answering. */
    public void brokenOff(String id, String address) {
        withId(id).stream()
                .filter(request -> {
                    Ending ending = request.ending();
                    return ending == null || ending.answeredBy().equals(address);
                })
                .findFirst()
                .ifPresent(RequestRecord::breakOff);
    }
}
