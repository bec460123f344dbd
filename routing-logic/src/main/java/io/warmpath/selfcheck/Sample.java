package io.warmpath.selfcheck;

import io.warmpath.fleet.Worker;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request's predictions, waiting to be compared with the engine's account. A missing count is no evidence. */
public final class Sample {
    private static final Logger LOG = LoggerFactory.getLogger(SelfCheck.class);

    private final Worker worker;
    private final WorkerChecks checks;

    private final @Nullable HitCheck hit;
    private final CompletableFuture<Integer> ourCount = new CompletableFuture<>();

    private OptionalInt givenCount = OptionalInt.empty();

    Sample(Worker worker, WorkerChecks checks, @Nullable HitCheck hit) {
        this.worker = worker;
        this.checks = checks;

        this.hit = hit;
    }

    /** The tokens came from a worker, so only the hit is ours to get wrong. */
    void takeAsGiven(int promptTokens) {
        givenCount = OptionalInt.of(promptTokens);
    }

    void predicted(int promptTokens) {
        ourCount.complete(promptTokens);
    }

    void compareIds(int[] ours, int[] theirs) {
        int difference = Arrays.mismatch(ours, theirs);
        recordTokens(
                checks.tokenIds,
                difference < 0,
                "first at position " + difference + " (we made " + ours.length + ", it made " + theirs.length + ")");
    }

    @SuppressWarnings("FutureReturnValueIgnored") // our count may come later than the response, or never
    public void compareUsage(OptionalInt promptTokens, OptionalInt cachedTokens) {
        if (givenCount.isPresent() && givenCount.equals(promptTokens)) {
            compareCached(cachedTokens);
        }
        promptTokens.ifPresent(theirs -> ourCount.thenAccept(ours -> {
            recordTokens(
                    checks.promptCount,
                    ours == theirs,
                    "in their count (we made " + ours + ", its usage says " + theirs + ")");
            // With other tokens, a wrong hit says nothing about the events.
            if (ours == theirs) {
                compareCached(cachedTokens);
            }
        }));
    }

    private void recordTokens(CheckWindow check, boolean agrees, String where) {
        if (!checks.record(check, agrees, worker)) {
            return;
        }
        if (check.isBroken()) {
            LOG.warn(
                    "Our tokens keep differing from worker {}'s, {}. It is routed in text mode until they agree."
                            + " Give its model the engine's tokenizer and template, or set 'tokenizer: worker'.",
                    worker.id(),
                    where);
        } else if (!checks.tokensDisagree()) {
            LOG.info("Our tokens agree with worker {}'s again", worker.id());
        }
    }

    private void compareCached(OptionalInt reported) {
        if (hit != null) {
            reported.ifPresent(hit::compare);
        }
    }
}
