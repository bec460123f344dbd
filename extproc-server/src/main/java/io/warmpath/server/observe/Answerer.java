package io.warmpath.server.observe;

import io.warmpath.api.Placement;
import org.jspecify.annotations.Nullable;

/** Who answered a request. */
public enum Answerer {
    CHOSEN_WORKER,
    /** A fallback, or whichever worker the gateway preferred. */
    OTHER_WORKER,
    /** The gateway did not say. */
    UNKNOWN,
    WARMPATH;

    /** The address is empty if the gateway gave none. */
    public static Answerer of(String address, @Nullable Placement placement) {
        if (address.isEmpty()) {
            return UNKNOWN;
        }
        return placement != null && placement.address().equals(address) ? CHOSEN_WORKER : OTHER_WORKER;
    }
}
