package io.warmpath.router;

import io.warmpath.admission.Applicant;
import io.warmpath.api.QueueHints;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.RequestFormat;
import io.warmpath.settings.AffinitySettings;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a request so far. It narrows as the request is understood, and is used as it stands if time runs out.
 *
 * @param keeper the worker that holds the response that the request refers to
 * @param subset the only addresses that it may go to
 */
record Intent(
        ModelWorkers pool,
        @Nullable Worker keeper,
        @Nullable String session,
        @Nullable Set<String> subset,
        Expectation expected,
        QueueHints hints) {
    /**
     * What the request asked of its response.
     *
     * @param decodes whether it generates tokens, and so can be split into prefill and decode
     */
    record Expectation(boolean streams, boolean stored, boolean decodes) {}

    Intent inPool(ModelWorkers served) {
        return new Intent(served, keeper, session, subset, expected, hints);
    }

    Intent expecting(Expectation response) {
        return new Intent(pool, keeper, session, subset, response, hints);
    }

    /** Adds what the body says. Headers win over it. */
    Intent refinedBy(ParsedRequest request, RouterParts router) {
        boolean byCacheKey = session == null && router.settings().affinity().promptCacheKey();
        boolean decodes = request.format() != RequestFormat.EMBEDDINGS && request.previousResponseId() == null;
        return new Intent(
                pool,
                router.responses().ownerOf(request.previousResponseId()),
                byCacheKey ? request.promptCacheKey() : session,
                subset,
                new Expectation(request.streams(), request.storesResponse(), decodes),
                new QueueHints(
                        hints.policyClass(),
                        hints.assignedClass(),
                        hints.tenant(),
                        Objects.requireNonNullElseGet(hints.priority(), request::priority),
                        Objects.requireNonNullElseGet(hints.strictPriority(), request::strictPriority)));
    }

    Applicant.Lane lane(RouterParts router) {
        Applicant.Lane lane = new Lanes.OfModel(router.fleet(), router.rosters(), pool.model());
        if (subset != null) {
            lane = new Lanes.Subset(subset, lane);
        }
        return keeper == null || (subset != null && !keeper.id().isAmong(subset))
                ? lane
                : new Lanes.Pinned(keeper, lane);
    }

    Roster roster(RouterParts router) {
        return Roster.of(lane(router).workers(router.scheduler().nanoTime()));
    }

    /** The workers that could prefill for it. In shadow mode, nobody is asked to. */
    Roster prefillers(RouterParts router) {
        ModelWorkers now = router.fleet().poolFor(pool.model());
        if (now == null || !expected.decodes() || router.settings().steering().shadow()) {
            return Roster.of(List.of());
        }
        return Roster.of(now.eligiblePrefillers(router.scheduler().nanoTime()));
    }

    Preferences.Wish wish(AffinitySettings affinity) {
        return Preferences.Wish.of(pool.model(), session, affinity.loadedAdapters() ? pool.adapter() : null);
    }
}
