package io.warmpath.settings;

import java.time.Duration;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * How a prompt's KV state gets from one worker to another.
 *
 * @param direct whether we call the prefill worker ourselves, and do not name it to a sidecar
 * @param remoteTokens the fewest uncached tokens that go to a prefill worker; empty to decide by cost
 * @param policy null if prefill workers are chosen by their model's policy
 * @param timeout the longest that we wait for one prefill worker
 * @param peerPort where a worker's first rank lets its peers pull prefixes; 0 if none is pulled
 */
public record PrefillSettings(
        boolean direct, OptionalInt remoteTokens, @Nullable PolicySettings policy, Duration timeout, int peerPort) {
    public static final PrefillSettings SIDECAR =
            new PrefillSettings(false, OptionalInt.of(512), null, Duration.ofSeconds(30), 0);
    public static final PrefillSettings DIRECT =
            new PrefillSettings(true, OptionalInt.empty(), null, SIDECAR.timeout, 0);

    public PrefillSettings withRemoteTokens(OptionalInt tokens) {
        return new PrefillSettings(direct, tokens, policy, timeout, peerPort);
    }

    /** Whether the fields of a body that name other workers are ours to write. */
    public boolean editsBodies() {
        return direct || peerPort > 0;
    }

    /** The longest that a request stays with us after its decision: a prefill, and one more elsewhere. */
    public Duration longestExchange() {
        return direct ? timeout.multipliedBy(2) : Duration.ZERO;
    }
}
