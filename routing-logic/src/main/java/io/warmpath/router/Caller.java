package io.warmpath.router;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Whoever submitted a request.
 *
 * @param waited for its model's first worker, before {@code arrivalNanos}
 * @param onlyAsks whether it wants an explanation and no reservation
 */
record Caller(
        CompletableFuture<RoutingDecision> decision,
        Consumer<Duration> onWait,
        long arrivalNanos,
        Duration waited,
        int bodyBytes,
        boolean onlyAsks) {
    /** A waiter's own objects and its stream's, which also bounds how many can wait. */
    private static final int OVERHEAD_BYTES = 4096;

    long waitingBytes() {
        return (long) bodyBytes + OVERHEAD_BYTES;
    }

    Caller after(Duration wait) {
        return new Caller(decision, onWait, arrivalNanos + wait.toNanos(), wait, bodyBytes, onlyAsks);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // withdrawing cannot fail
    void waits(Duration longest, Runnable withdraw) {
        decision.whenComplete((made, cancellation) -> {
            if (cancellation != null) {
                withdraw.run();
            }
        });
        onWait.accept(longest);
    }
}
