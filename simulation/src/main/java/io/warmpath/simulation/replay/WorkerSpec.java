package io.warmpath.simulation.replay;

import io.warmpath.fleet.Role;
import io.warmpath.simulation.engine.EngineSpec;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One worker of a simulated fleet.
 *
 * @param joinsAt when it starts, with an empty cache
 * @param link over which it fetches from prefill workers
 */
public record WorkerSpec(EngineSpec engine, Duration joinsAt, Faults faults, Role role, EngineSpec.Link link) {
    public static final WorkerSpec DEFAULT = WorkerGroup.parse("1").get(0);

    /**
     * How a worker fails.
     *
     * @param crashesAt when it breaks its open requests and begins to refuse connections; null for never
     * @param downFor how long it then takes to come back, with an empty cache
     * @param errorShare the requests that it answers with a 500 at once, while its health check passes
     */
    public record Faults(@Nullable Duration crashesAt, Duration downFor, double errorShare) {
        public static final Faults NONE = new Faults(null, Duration.ZERO, 0);
    }

    public WorkerSpec(EngineSpec engine, Duration joinsAt) {
        this(engine, joinsAt, Faults.NONE, Role.DECODE, EngineSpec.Link.DEFAULT);
    }

    /** There from the start, and without faults. */
    WorkerSpec steadyAs(Role part) {
        return new WorkerSpec(engine, Duration.ZERO, Faults.NONE, part, link);
    }
}
