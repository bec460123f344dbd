package io.warmpath.server.recording;

import io.warmpath.api.QueueHints;
import io.warmpath.server.observe.Decided;

/**
 * A request that has ended and waits to be written.
 *
 * @param keys those that {@link RecordedBlocks} selects
 * @param promptTokens 0 if it was refused
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record RecordedRequest(
        long arrivalMicros,
        Decided decided,
        QueueHints hints,
        int promptTokens,
        int blockSize,
        long[] keys,

        double expectedPrefillSeconds) {
    private static final int OVERHEAD_BYTES = 2048;

    long heldBytes() {
        return OVERHEAD_BYTES + (long) Long.BYTES * keys.length;
    }
}
