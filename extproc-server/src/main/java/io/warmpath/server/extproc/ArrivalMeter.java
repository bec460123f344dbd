package io.warmpath.server.extproc;

import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import java.util.function.LongConsumer;

/** Reports a message's bytes as they pile up in the transport, which shows the message itself only when it is whole. */
final class ArrivalMeter extends ServerStreamTracer {
    static final Factory FACTORY = new Factory() {
        @Override
        public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
            return new ArrivalMeter();
        }
    };

    private static final Context.Key<ArrivalMeter> KEY = Context.key("arrival-meter");

    private volatile LongConsumer listener = bytes -> {};

    /** Listens to the call that this thread is opening. */
    static void listen(LongConsumer listener) {
        KEY.get().listener = listener;
    }

    @Override
    public Context filterContext(Context context) {
        return context.withValue(KEY, this);
    }

    @Override
    public void inboundWireSize(long bytes) {
        listener.accept(bytes);
    }
}
