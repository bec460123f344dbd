package io.warmpath.simulation.replay;

import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import java.time.Duration;

/**
 * One worker of a simulated fleet.
 *
 * @param joinsAt when it starts, with an empty cache
 */
public record WorkerSpec(EngineSpec engine, Duration joinsAt) {
    /** Roughly a model of 8 billion parameters on one 80 GB GPU. */
    public static final WorkerSpec DEFAULT =
            new WorkerSpec(new EngineSpec(64, 8000, 256, 8192, Timing.GPU), Duration.ZERO);
}
