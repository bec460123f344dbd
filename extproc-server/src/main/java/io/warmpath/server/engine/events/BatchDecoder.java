package io.warmpath.server.engine.events;

import io.warmpath.index.events.WorkerBlocks;
import java.io.IOException;
import org.msgpack.core.MessagePackException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the payload {@code [timestamp, events, rank]} to a worker's blocks, skipping whatever is bad. One thread. */
record BatchDecoder(String workerName, WorkerBlocks blocks, EventStats counters) {
    private static final Logger LOG = LoggerFactory.getLogger(BatchDecoder.class);

    static final int MAX_PAYLOAD_BYTES = 32 << 20;

    /** A batch with more bad events than this is not worth reading on. */
    static final int MAX_FAULTS_PER_BATCH = 100;

    void apply(byte[] payload) {
        try {
            if (payload.length > MAX_PAYLOAD_BYTES) {
                throw new BadEventException.Oversized("a message is longer than " + MAX_PAYLOAD_BYTES + " bytes");
            }
            PayloadReader in = new PayloadReader(payload, 0);
            if (in.arrayLength() < 2) {
                throw new BadEventException("a message has no events");
            }
            in.skip(1);
            applyEvents(in, in.arrayLength());
        } catch (IOException | MessagePackException e) {
            count(e);
        }
    }

    private void applyEvents(PayloadReader first, int count) throws IOException {
        PayloadReader in = first;
        int faults = 0;
        for (int i = 0; i < count && faults < MAX_FAULTS_PER_BATCH; i++) {
            int start = in.position();
            try {
                KvEvent.read(in).applyTo(blocks, counters);
            } catch (IOException | MessagePackException e) {
                // If not even the event's end can be found, the rest of the batch is lost with it, as one fault.
                in = in.at(start);
                in.skip(1);
                count(e);
                faults++;
            }
        }
    }

    private void count(Exception fault) {
        boolean oversized = fault instanceof BadEventException.Oversized;
        if ((oversized ? counters.oversized : counters.undecodable).incrementAndGet() == 1) {
            // The library's messages may quote values, which could be a prompt's.
            String cause = fault instanceof BadEventException ? fault.getMessage() : "it is not the msgpack expected";
            LOG.warn("Skipped a KV event from {}: {}. Others like it will only be counted", workerName, cause);
        }
    }
}
