package io.warmpath.server.extproc;

import com.google.protobuf.Struct;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.grpc.ServerCall;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * One stream's replies, in order. They wait here, where the request's buffer accounts for them, and not in the transport's unbounded
 * queue. Not thread-safe.
 */
final class Outbox {
    private final ServerCall<?, ProcessingResponse> call;
    private final Queue<ProcessingResponse> waiting = new ArrayDeque<>(2);
    private @Nullable Struct metadata;

    Outbox(ServerCall<?, ProcessingResponse> call) {
        this.call = call;
    }

    void send(ProcessingResponse reply) {
        waiting.add(
                metadata == null
                        ? reply
                        : reply.toBuilder().setDynamicMetadata(metadata).build());
        metadata = null;
    }

    /** Dynamic metadata can travel only on a reply. */
    void attachToNext(Struct next) {
        metadata = next;
    }

    /** Hands the transport what it has room for. Returns whether that was everything. */
    boolean flush() {
        while (!waiting.isEmpty() && call.isReady()) {
            call.sendMessage(waiting.remove());
        }
        return waiting.isEmpty();
    }

    void discard() {
        waiting.clear();
    }
}
