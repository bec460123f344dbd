package io.warmpath.simulation.bench;

import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyName;
import java.time.Duration;

/**
 * One run of the selection benchmark.
 *
 * @param blocks of 16 tokens, in each worker's cache
 * @param rate requests a second; 0 for as many as the router takes
 * @param inFlight in that case, how many it may be deciding at once
 * @param threads that select
 */
public record BenchSettings(
        int workers,
        int blocks,
        int lanes,
        double rate,
        int inFlight,
        int threads,
        Duration warmUp,
        Duration window,
        PolicyName policy,
        AdmissionSettings admission) {
    static final int BLOCK_SIZE = 16;

    boolean saturates() {
        return rate == 0;
    }
}
