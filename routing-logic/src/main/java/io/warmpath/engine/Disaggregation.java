package io.warmpath.engine;

/**
 * What a server says of its part in a fleet that runs prefill and decode apart.
 *
 * @param bootstrapPort where decode workers find a prefill worker's requests; 0 if it does not say
 * @param ranks its data-parallel ranks, at least 1
 * @param cachesPrefixes false if it drops a prompt's blocks when the request ends
 */
public record Disaggregation(Mode mode, int bootstrapPort, int ranks, boolean cachesPrefixes) {
    public static final Disaggregation UNKNOWN = new Disaggregation(Mode.UNKNOWN, 0, 1, true);

    /** What it was started for. */
    public enum Mode {
        UNKNOWN,
        PREFILL_AND_DECODE,
        PREFILL_ONLY,
        DECODE_ONLY
    }
}
