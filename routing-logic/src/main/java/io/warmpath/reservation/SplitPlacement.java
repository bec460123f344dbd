package io.warmpath.reservation;

import io.warmpath.api.Placement;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import io.warmpath.hashing.PromptBlocks;
import java.time.Duration;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** What every {@link Placement} also offers, to the server and to replay, which send the prefill leg themselves. */
public interface SplitPlacement extends Placement {
    Worker decodeWorker();

    /** Null once the worker has accepted the request, since the hashes take memory. */
    @Nullable
    PromptBlocks prompt();

    /** What was expected in the cache of the worker that the gateway used instead; empty if it used ours. */
    OptionalInt cachedElsewhere();

    /** Null unless a prefill is under way. */
    @Nullable
    Worker prefillWorker();

    /** The peer from which the worker that computes the prompt is to pull a prefix. */
    @Nullable
    Worker prefixSource();

    /** After this long, a prefill that ends before the decode leg begins is so late that another try is better. */
    Duration prefillPatience();

    void prefillEnded();

    /** Blames the prefill worker and frees it. With {@code mayRetry}, the first failure reserves another, if there is one. */
    void prefillFailed(OutlierDetector.Failure how, boolean mayRetry);

    /** Frees the prefill worker without blame, and leaves the prompt to the decode worker. */
    void doWithoutPrefill();
}
