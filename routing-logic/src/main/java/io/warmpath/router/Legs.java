package io.warmpath.router;

import io.warmpath.fleet.Worker;
import io.warmpath.policy.Policy;
import io.warmpath.settings.SteeringSettings;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A request's workers. Each is chosen among its own kind, by its own cache and load.
 *
 * @param decode the one that the gateway sends it to
 * @param prefill the one that computes its prompt first, if enough of that is uncached on the other
 */
record Legs(Choice decode, @Nullable Choice prefill) {
    private static final double NEVER = Double.POSITIVE_INFINITY;

    static Legs choose(
            RouterParts router,
            Intent intent,
            Tickets tickets,
            Survey survey,
            Predicate<Worker> isFree,
            boolean books) {
        SteeringSettings steering = router.settings().steering();
        Policy policy = router.policies().of(intent.pool());
        Preferences.Wish wish = intent.wish(router.settings().affinity());
        Roster prefillers = intent.prefillers(router);
        double remoteFrom = prefillers.isEmpty() ? NEVER : steering.remotePrefillTokens();
        Choice decode = router.placer()
                .place(survey, new Placer.Order(policy, wish, isFree, steering.fallbacks(), remoteFrom, books));
        if (!decode.prefillsElsewhere()) {
            return new Legs(decode, null);
        }
        // A session's home is its decode worker.
        Placer.Order order =
                new Placer.Order(policy, new Preferences.Wish(null, wish.adapter()), worker -> true, 0, NEVER, books);
        return new Legs(decode, router.placer().place(new Survey(prefillers, tickets, router.fleet()), order));
    }

    /** The leg whose cache decides how much of the prompt is computed. */
    Choice computing() {
        return prefill == null ? decode : prefill;
    }

    List<WorkerScore> standings() {
        return prefill == null
                ? decode.standings()
                : Stream.concat(decode.standings().stream(), prefill.standings().stream())
                        .toList();
    }
}
