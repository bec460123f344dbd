package io.warmpath.simulation.engine;

/**
 * How long one scheduler pass takes, in nanoseconds: a prefill part, if it has prompt tokens, plus a decode part, if any
 * sequence is generating.
 *
 * @param sharedNanos what a pass with both parts saves, by reading the weights once
 */
public record Timing(Prefill prefill, Decode decode, double sharedNanos) {
    /** About 22,000 prompt tokens a second at any depth, and a decode step of 6 to 34 ms. */
    public static final Timing GPU = new Timing(4_000_000, 43_000, 6_000_000, 34_000_000);

    /** Takes no time, for tests of what is sent rather than when. */
    public static final Timing INSTANT = new Timing(0, 0, 0, 0);

    /** Each token costs {@code tokenNanos}, and {@code depthNanos} more for each token before it. */
    public record Prefill(double baseNanos, double tokenNanos, double depthNanos) {}

    /**
     * A step reads the context of every sequence. That is priced by the token, or else by the share {@code u} of the KV
     * cache in use, as {@code fullCacheNanos × u × (2 − u)}.
     */
    public record Decode(double baseNanos, double sequenceNanos, double contextTokenNanos, double fullCacheNanos) {}

    /** An engine whose prefill ignores depth, and whose decode step follows the KV cache in use. */
    public Timing(long prefillBaseNanos, long prefillTokenNanos, long emptyDecodeNanos, long fullDecodeNanos) {
        this(
                new Prefill(prefillBaseNanos, prefillTokenNanos, 0),
                new Decode(emptyDecodeNanos, 0, 0, fullDecodeNanos - emptyDecodeNanos),
                0);
    }

    /** At the start of a prompt, and without the fixed cost of a pass. */
    public double prefillTokensPerSecond() {
        return 1e9 / prefill.tokenNanos();
    }

    public double emptyDecodeMillis() {
        return decode.baseNanos() / 1e6;
    }

    /** The same engine on hardware that is this many times as fast. */
    public Timing faster(double atPrefill, double atDecode) {
        return new Timing(
                new Prefill(
                        prefill.baseNanos() / atPrefill,
                        prefill.tokenNanos() / atPrefill,
                        prefill.depthNanos() / atPrefill),
                new Decode(
                        decode.baseNanos() / atDecode,
                        decode.sequenceNanos() / atDecode,
                        decode.contextTokenNanos() / atDecode,
                        decode.fullCacheNanos() / atDecode),
                sharedNanos / Math.max(atPrefill, atDecode));
    }

    /** With tokens that cost twice as much at this depth as at the start of a prompt. */
    public Timing doublingAt(double depth) {
        return new Timing(
                new Prefill(prefill.baseNanos(), prefill.tokenNanos(), prefill.tokenNanos() / depth),
                decode,
                sharedNanos);
    }

    /** A pass with nothing else in it. */
    public long prefillNanos(int newTokens, int cachedTokens) {
        Batch batch = new Batch();
        batch.addPrefill(newTokens, cachedTokens);
        return passNanos(batch, 0);
    }

    /** A pass with one sequence in it. */
    public long decodeNanos(int contextTokens, double kvUsage) {
        Batch batch = new Batch();
        batch.addDecode(contextTokens);
        return passNanos(batch, kvUsage);
    }

    long passNanos(Batch batch, double kvUsage) {
        double nanos = 0;
        if (batch.prefillTokens > 0) {
            nanos += prefill.baseNanos()
                    + prefill.tokenNanos() * batch.prefillTokens
                    + prefill.depthNanos() * batch.depthSum;
        }
        if (batch.decoding > 0) {
            nanos += decode.baseNanos()
                    + decode.sequenceNanos() * batch.decoding
                    + decode.contextTokenNanos() * batch.contextTokens
                    + decode.fullCacheNanos() * kvUsage * (2 - kvUsage);
        }
        return Math.round(batch.prefillTokens > 0 && batch.decoding > 0 ? nanos - sharedNanos : nanos);
    }
}
