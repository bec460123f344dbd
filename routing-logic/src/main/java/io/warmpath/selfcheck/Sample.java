package io.warmpath.selfcheck;

import io.warmpath.fleet.Worker;
import java.util.Arrays;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request's predictions, waiting to be compared with the engine's account. A missing count is no evidence. */
public final class Sample {
    private static final Logger LOG = LoggerFactory.getLogger(SelfCheck.class);

    /** Speculative decoding and hybrid models give up a block or two, and a waiting request can lose its tail. */
    private static final int TOLERATED_BLOCKS = 2;

    private static final double TOLERATED_SHARE = 0.1;

    private final Worker worker;
    private final WorkerChecks checks;

    private final OptionalInt cachedByEvents;
    private final CompletableFuture<Integer> ourCount = new CompletableFuture<>();

    private OptionalInt givenCount = OptionalInt.empty();

    Sample(Worker worker, WorkerChecks checks, OptionalInt cachedByEvents) {
        this.worker = worker;
        this.checks = checks;

        this.cachedByEvents = cachedByEvents;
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
        if (cachedByEvents.isEmpty() || reported.isEmpty()) {
            return;
        }
        int predicted = cachedByEvents.getAsInt();
        int actual = reported.getAsInt();
        if (predicted == 0 && actual == 0) {
            return; // an index that knew nothing would get this right too
        }
        double tolerance =
                Math.max(TOLERATED_BLOCKS * worker.blockSize(), TOLERATED_SHARE * Math.max(predicted, actual));
        CheckWindow check = checks.cachedCount;
        if (!checks.record(check, Math.abs(predicted - actual) <= tolerance, worker)) {
            return;
        }
        if (check.isBroken()) {
            LOG.warn(
                    "Worker {}'s events keep mispredicting its cache (last {} tokens, against {} in usage). It is"
                            + " routed in tokens mode until they agree. Check that the event endpoint is its own.",
                    worker.id(),
                    predicted,
                    actual);
        } else {
            LOG.info("Worker {}'s events predict its cache again", worker.id());
        }
    }
}
