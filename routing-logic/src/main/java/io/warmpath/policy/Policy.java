package io.warmpath.policy;

import io.warmpath.settings.PolicyName;
import java.util.List;
import java.util.random.RandomGenerator;

/** Chooses a worker. Called under the placement lock, so it must be quick and must keep nothing. */
public interface Policy {
    /** The position of the choice among {@code candidates}, of which there is at least one. */
    int choose(List<Candidate> candidates, RandomGenerator random);

    static Policy named(PolicyName name) {
        return switch (name) {
            case WARMPATH -> new WarmpathPolicy();
        };
    }
}
