package io.warmpath.router;

import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * A worker that has been chosen for one leg of a request.
 *
 * @param cachedByEvents the hit that the worker's events promise, in whatever mode; empty without events
 * @param prefillsElsewhere whether a prefill worker is to compute the prompt for it
 * @param claim null if the choice was only explained
 */
record Choice(
        Offer offer,
        int cachedTokens,
        OptionalInt cachedByEvents,
        boolean bySession,
        boolean prefillsElsewhere,
        List<String> fallbacks,
        List<WorkerScore> standings,
        @Nullable Claim claim) {}
