package io.warmpath.simulation.trace;

import java.util.List;

/** An endless supply of sessions, for agents that each play one after another. */
public interface Sessions {
    /**
     * The requests of the next session, of which there is at least one. They wait only for each other, and their numbers
     * go on from the last session's.
     */
    List<TraceRequest> nextSession();
}
