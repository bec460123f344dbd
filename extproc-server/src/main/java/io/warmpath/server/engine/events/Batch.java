package io.warmpath.server.engine.events;

import java.nio.ByteBuffer;
import java.util.List;

/** One ZeroMQ message from an engine: a sequence number and the events of one scheduler step. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Batch(long sequence, byte[] payload) {
    private static final long END_OF_REPLAY = -1;

    /** Stands for a message whose frames are not in the engines' format. */
    static final Batch MALFORMED = new Batch(Long.MIN_VALUE, new byte[0]);

    /** Live messages start with a topic, and replies with a delimiter and perhaps a topic. All end the same way. */
    static Batch ofFrames(List<byte[]> frames) {
        int count = frames.size();
        if (count < 3 || frames.get(count - 2).length != Long.BYTES) {
            return MALFORMED;
        }
        return new Batch(ByteBuffer.wrap(frames.get(count - 2)).getLong(), frames.get(count - 1));
    }

    boolean isNumbered() {
        return sequence >= 0;
    }

    boolean endsReplay() {
        return sequence == END_OF_REPLAY;
    }
}
