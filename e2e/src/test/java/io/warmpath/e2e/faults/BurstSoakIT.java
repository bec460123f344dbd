package io.warmpath.e2e.faults;

import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import org.junit.jupiter.api.Tag;

/** The burst with the default deadline, and so with Envoy's timer at 2 s. */
@Tag("soak")
class BurstSoakIT extends BurstIT {
    @Override
    Duration deadline() {
        return RoutingSettings.DEFAULT_DEADLINE;
    }
}
