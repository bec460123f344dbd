package io.warmpath.router;

import com.dynatrace.hash4j.hashing.Hashing;
import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.warmpath.fleet.Worker;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Narrows a choice to a session's worker, or else to workers that have the request's adapter loaded, or else a slot
 * for it, before any policy sees it. A preference gives way when its worker is much busier than the rest. Guarded by the placement lock.
 */
final class Preferences {
    private static final int MAX_SESSIONS = 200_000;
    // Both must be exceeded: the ratio alone would trip in an idle fleet, and the margin alone in a busy one.
    private static final double OVERLOAD_RATIO = 1.5;
    private static final int OVERLOAD_MARGIN = 8;

    /**
     * What a request would rather have.
     *
     * @param session a digest of its model and its session's name
     */
    record Wish(@Nullable Long session, @Nullable String adapter) {
        static final Wish NONE = new Wish(null, null);

        static Wish of(String model, @Nullable String session, @Nullable String adapter) {
            return session == null
                    ? new Wish(null, adapter)
                    : new Wish(
                            Hashing.xxh3_64()
                                    .hashStream()
                                    .putString(model)
                                    .putString(session)
                                    .getAsLong(),
                            adapter);
        }
    }

    private final Cache<Long, Worker> homes = Caffeine.newBuilder()
            .maximumSize(MAX_SESSIONS)
            .executor(Runnable::run)
            .build();

    List<Offer> narrow(List<Offer> offers, Wish wish, long nowNanos) {
        if (wish.equals(Wish.NONE)) {
            return offers;
        }
        double mean = offers.stream()
                .mapToInt(offer -> offer.worker().load().requests(nowNanos))
                .average()
                .orElse(0);
        double limit = Math.max(OVERLOAD_RATIO * mean, mean + OVERLOAD_MARGIN);
        List<Offer> withRoom = offers.stream()
                .filter(offer -> offer.worker().load().requests(nowNanos) <= limit)
                .toList();
        Worker home = homeOf(wish);
        String adapter = wish.adapter();
        return Stream.<Predicate<Worker>>of(
                        worker -> worker == home,
                        worker -> adapter != null
                                && worker.adapters().isLoaded(adapter)
                                && worker.adapters().hasSlotFor(adapter),
                        worker -> adapter != null && worker.adapters().hasSlotFor(adapter))
                .map(preferred -> withRoom.stream()
                        .filter(offer -> preferred.test(offer.worker()))
                        .toList())
                .filter(preferred -> !preferred.isEmpty())
                .findFirst()
                .orElse(offers);
    }

    @Nullable
    Worker homeOf(Wish wish) {
        return wish.session() == null ? null : homes.getIfPresent(wish.session());
    }

    void placed(Wish wish, Worker worker) {
        if (wish.session() != null) {
            homes.put(wish.session(), worker);
        }
    }
}
