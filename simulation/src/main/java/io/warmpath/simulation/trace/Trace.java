package io.warmpath.simulation.trace;

import org.jspecify.annotations.Nullable;

/** One pass over a {@link Workload}. Requests that wait for no other come in order of time. */
public interface Trace extends AutoCloseable {
    /** Null at the end. */
    @Nullable
    TraceRequest next();

    @Override
    default void close() {}
}
