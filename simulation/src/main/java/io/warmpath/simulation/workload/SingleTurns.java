package io.warmpath.simulation.workload;

import io.warmpath.api.QueueHints;
import io.warmpath.simulation.trace.Trace;
import io.warmpath.simulation.trace.TracePrompt;
import io.warmpath.simulation.trace.TraceRequest;
import java.util.List;
import java.util.function.LongFunction;

/** Endless requests that arrive independently and wait for no other. */
final class SingleTurns implements Trace {
    private static final int MEDIAN_OUTPUT_TOKENS = 150;

    private final Draws draws;
    private final double rate;
    private final LongFunction<TracePrompt> promptByNumber;
    private long number;
    private long nanos;

    SingleTurns(Draws draws, double rate, LongFunction<TracePrompt> promptByNumber) {
        this.draws = draws;
        this.rate = rate;
        this.promptByNumber = promptByNumber;
    }

    @Override
    public TraceRequest next() {
        nanos += draws.gapNanos(1 / rate);
        TracePrompt prompt = promptByNumber.apply(number);
        return new TraceRequest(
                number++, List.of(), nanos, prompt, draws.length(MEDIAN_OUTPUT_TOKENS), null, QueueHints.NONE);
    }
}
