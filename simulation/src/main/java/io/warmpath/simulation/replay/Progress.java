package io.warmpath.simulation.replay;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;

/** How far a comparison has come. Thread-safe. */
public final class Progress {
    private final LongAdder requests = new LongAdder();
    private final AtomicInteger policies = new AtomicInteger();

    void requestSent() {
        requests.increment();
    }

    void policyDone() {
        policies.incrementAndGet();
    }

    public long requestsSent() {
        return requests.sum();
    }

    public int policiesDone() {
        return policies.get();
    }
}
