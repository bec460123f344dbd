package io.warmpath.api;

import java.util.List;
import java.util.random.RandomGenerator;

/**
 * Chooses among the healthy workers of a request's model. This interface is for implementing. To make a policy
 * available by name, give its class a public constructor without arguments, and list the class in {@code
 * META-INF/services/io.warmpath.api.Policy}.
 */
public interface Policy {
    /** The name for {@code --policy} and the configuration: lower-case letters, digits and hyphens. */
    String name();

    /**
     * Returns the position of the chosen candidate, of which there is at least one. A router makes one call at a time,
     * under a lock that every request needs, so this must not block. If it throws, or returns no valid position, the
     * worker with the fewest requests is taken, with {@link Reason#INTERNAL_ERROR}.
     *
     * @param random for breaking ties, so that a replay can be repeated
     */
    int choose(List<? extends Candidate> candidates, RandomGenerator random);
}
