package io.warmpath.simulation.engine;

/**
 * How long one scheduler pass takes: a prefill part, if it has prompt tokens, plus a decode part, if any sequence is
 * generating. With {@code u} the share of the KV cache in use:
 *
 * <pre>
 * prefill = prefillBase + prefillToken × tokens
 * decode  = emptyDecode + (fullDecode − emptyDecode) × u × (2 − u)
 * </pre>
 *
 * A decode step reads every active block, so it follows the KV in use rather than the count of sequences.
 */
public record Timing(long prefillBaseNanos, long prefillTokenNanos, long emptyDecodeNanos, long fullDecodeNanos) {
    /** About 22,000 prompt tokens a second, and a decode step of 6 to 34 ms. */
    public static final Timing GPU = new Timing(4_000_000, 43_000, 6_000_000, 34_000_000);

    /** Takes no time, for tests of what is sent rather than when. */
    public static final Timing INSTANT = new Timing(0, 0, 0, 0);

    public Timing {
        if (prefillBaseNanos < 0 || prefillTokenNanos < 0 || emptyDecodeNanos < 0 || fullDecodeNanos < 0) {
            throw new IllegalArgumentException("times cannot be negative");
        }
    }

    /** Without the fixed cost of a pass. */
    public double prefillTokensPerSecond() {
        return 1e9 / (double) prefillTokenNanos;
    }

    public double emptyDecodeMillis() {
        return (double) emptyDecodeNanos / 1e6;
    }

    /** The same engine on hardware that is this many times as fast. */
    public Timing faster(double prefill, double decode) {
        return new Timing(
                Math.round(prefillBaseNanos / prefill),
                Math.round(prefillTokenNanos / prefill),
                Math.round(emptyDecodeNanos / decode),
                Math.round(fullDecodeNanos / decode));
    }

    public long passNanos(int prefillTokens, boolean decodes, double kvUsage) {
        long prefill = prefillTokens == 0 ? 0 : prefillBaseNanos + prefillTokenNanos * prefillTokens;
        long slowdown = Math.round((fullDecodeNanos - emptyDecodeNanos) * kvUsage * (2 - kvUsage));
        return decodes ? prefill + emptyDecodeNanos + slowdown : prefill;
    }
}
