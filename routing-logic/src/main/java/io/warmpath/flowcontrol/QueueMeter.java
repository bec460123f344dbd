package io.warmpath.flowcontrol;

import io.warmpath.api.Rejection;

/** Hears what happens in one class's queue. Called under the flow-control lock, so it must be quick. */
public interface QueueMeter {
    /** Gives each queue its meter. */
    interface Source {
        Source NONE = (model, policyClass) -> new QueueMeter() {};

        QueueMeter meter(String model, String policyClass);
    }

    /** What now waits. */
    default void holds(long requests, long promptTokens, long cachedTokens, long bytes) {}

    /** Also for a request that did not wait. */
    default void dispatched(int uncachedTokens, long waitedNanos) {}

    default void rejected(Rejection.Limit kind) {}

    default void cancelled() {}

    /** For a request with a goal whose response was watched. Unlike the rest, this is called under no lock of the queue's. */
    default void firstToken(long predictedNanos, long observedNanos, long goalNanos) {}

    /** A request came here by default, since the name that it gave is unknown. */
    default void misnamed() {}

    /** The queue is gone, and nothing more will be heard of it. */
    default void close() {}
}
