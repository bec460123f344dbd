package io.warmpath.simulation.trace;

import io.warmpath.settings.InvalidSettingException;
import java.time.Duration;

/** Traffic that can be replayed any number of times, from any thread, at any rate. */
public interface Workload {
    String name();

    /** How many requests a replay sends. Its trace may offer more. */
    long requests();

    /** Requests a second when no rate is asked for. */
    double naturalRate();

    Trace open(double requestsPerSecond);

    /** What the gateway, the router and the network add to every request, where that is known. */
    default Duration overhead() {
        return Duration.ZERO;
    }

    /** Throws {@link InvalidSettingException} if the traffic does not come in sessions. */
    default Sessions sessions(long seed) {
        throw new InvalidSettingException(name() + ": a closed loop needs agent sessions or generated traffic");
    }
}
