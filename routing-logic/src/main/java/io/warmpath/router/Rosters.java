package io.warmpath.router;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.warmpath.fleet.ModelWorkers;
import java.time.Duration;

/** Gives each pool its roster. A large pool's is shared for a moment, as it takes a look at every worker. Thread-safe. */
final class Rosters {
    private static final long SHARED_NANOS = Duration.ofMillis(50).toNanos();

    private record Dated(Roster roster, long atNanos) {}

    /** By identity, so that a change of the fleet shows at once. */
    private final Cache<ModelWorkers, Dated> recent =
            Caffeine.newBuilder().weakKeys().executor(Runnable::run).build();

    Roster of(ModelWorkers pool, long nowNanos) {
        if (pool.workers().size() <= Shortlist.WHOLE_UP_TO) {
            return Roster.of(pool.eligible(nowNanos));
        }
        Dated known = recent.getIfPresent(pool);
        if (known == null
                || nowNanos - known.atNanos() > SHARED_NANOS
                || known.roster().isEmpty()) {
            known = new Dated(Roster.of(pool.eligible(nowNanos)), nowNanos);
            recent.put(pool, known);
        }
        return known.roster();
    }
}
