package io.warmpath.router;

import io.warmpath.admission.Applicant;
import io.warmpath.api.QueueHints;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Pool;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.settings.AffinitySettings;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a request so far. It narrows as the request is understood, and is used as it stands if time runs out.
 *
 * @param keeper the worker that holds the response that the request refers to
 */
record Intent(
        Pool pool,
        @Nullable Worker keeper,
        @Nullable String session,
        Reservation.Expectation expected,
        QueueHints hints) {

    Intent inPool(Pool served) {
        return new Intent(served, keeper, session, expected, hints);
    }

    /** Adds what the body says. Headers win over it. */
    Intent refinedBy(ParsedRequest request, Pool served, RouterParts router) {
        boolean byCacheKey = session == null && router.settings().affinity().promptCacheKey();
        return new Intent(
                served,
                router.responses().ownerOf(request.previousResponseId()),
                byCacheKey ? request.promptCacheKey() : session,
                new Reservation.Expectation(request.streams(), request.storesResponse()),
                new QueueHints(
                        hints.policyClass(),
                        hints.assignedClass(),
                        hints.tenant(),
                        Objects.requireNonNullElseGet(hints.priority(), request::priority),
                        Objects.requireNonNullElseGet(hints.strictPriority(), request::strictPriority)));
    }

    Applicant.Lane lane(Fleet fleet) {
        Lanes.OfModel ofModel = new Lanes.OfModel(fleet, pool.model());
        return keeper == null ? ofModel : new Lanes.Pinned(keeper, ofModel);
    }

    Preferences.Wish wish(AffinitySettings affinity) {
        return Preferences.Wish.of(pool.model(), session, affinity.loadedAdapters() ? pool.adapter() : null);
    }
}
