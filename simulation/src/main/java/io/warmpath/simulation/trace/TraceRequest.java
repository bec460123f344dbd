package io.warmpath.simulation.trace;

import io.warmpath.api.QueueHints;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One request of a {@link Trace}.
 *
 * @param number its place in the trace, from 0
 * @param after the numbers of the earlier requests that must end first
 * @param delayNanos the time from the end of the last of those, or from the trace's start if there are none
 */
public record TraceRequest(
        long number,
        List<Long> after,
        long delayNanos,
        TracePrompt prompt,
        int outputTokens,
        @Nullable String session,
        QueueHints hints) {}
