package io.warmpath.server.extproc;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import io.warmpath.log.FaultLog;
import io.warmpath.server.config.ServerConfig;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One HTTP request's stream. Events come from an event loop and from the router, and take turns under this object's
 * monitor.
 *
 * <p>It asks for one message at a time, and only when it has nothing left to decide or send, so a slow peer is slowed
 * down and not buffered for. Success and a client's disconnect look alike, so every kind of end frees everything.
 */
final class ProcessorStream extends ServerCall.Listener<ProcessingRequest> {
    private static final Logger LOG = LoggerFactory.getLogger(ProcessorStream.class);

    private record Handlers(
            BodyModes modes, RequestHandler request, ResponseHandler response, RequestReporter reporter) {}

    private final ProcessorContext context;
    private final StreamOptions options;
    private final ServerCall<ProcessingRequest, ProcessingResponse> call;
    private final Consumer<ProcessorStream> onEnd;
    private final Outbox outbox;

    @GuardedBy("this")
    private @Nullable Handlers handlers;

    @GuardedBy("this")
    private boolean awaitsMessage;

    /** No more messages are read, and the stream ends once those before are answered. */
    @GuardedBy("this")
    private boolean finishing;

    @GuardedBy("this")
    private boolean ended;

    /** A decision that is ready at once comes back while its message is still being handled. */
    @GuardedBy("this")
    private int depth;

    ProcessorStream(
            ProcessorContext context,
            StreamOptions options,
            ServerCall<ProcessingRequest, ProcessingResponse> call,
            Consumer<ProcessorStream> onEnd) {
        this.options = options;
        this.context = context;
        this.call = call;
        this.onEnd = onEnd;
        this.outbox = new Outbox(call);
    }

    void start() {
        step(() -> call.sendHeaders(new Metadata()));
    }

    void onBytes(long bytes) {
        step(() -> countArrival(bytes));
    }

    private synchronized void countArrival(long bytes) {
        if (!ended && handlers != null && !handlers.request().onBytes(bytes)) {
            finish();
        }
    }

    private synchronized void finish() {
        finishing = true;
    }

    @Override
    public void onMessage(ProcessingRequest message) {
        step(() -> receive(message));
    }

    private synchronized void receive(ProcessingRequest message) {
        awaitsMessage = false;
        if (!ended && !finishing) {
            dispatch(handlersFor(message), message);
        }
    }

    @GuardedBy("this")
    private Handlers handlersFor(ProcessingRequest message) {
        if (handlers == null) {
            BodyModes modes = BodyModes.announcedBy(message);
            ServerConfig config = context.config().get();
            RequestReporter reporter = new RequestReporter(context, config);
            handlers = new Handlers(
                    modes,
                    new RequestHandler(context, config, options, modes, outbox, reporter, this::step),
                    new ResponseHandler(modes, outbox, reporter),
                    reporter);
        }
        return handlers;
    }

    private static void dispatch(Handlers handlers, ProcessingRequest message) {
        RequestHandler request = handlers.request();
        ResponseHandler response = handlers.response();
        if (request.isRefused()) {
            return;
        }
        switch (message.getRequestCase()) {
            case REQUEST_HEADERS -> request.onHeaders(message);
            case REQUEST_BODY -> request.onBody(message.getRequestBody());
            case REQUEST_TRAILERS -> request.onTrailers();
            case RESPONSE_HEADERS -> {
                HeaderBlock headers = HeaderBlock.ofResponse(message.getResponseHeaders());
                response.onHeaders(
                        headers, request.decision(), request.onResponse(headers, Steering.servedBy(message)));
            }
            case RESPONSE_BODY -> response.onBody(message.getResponseBody());
            case RESPONSE_TRAILERS -> response.onTrailers();
            case REQUEST_NOT_SET -> {} // a kind that a later Envoy added; a reply would be spurious
        }
    }

    @Override
    public void onReady() {
        step(() -> {});
    }

    private synchronized void step(Runnable event) {
        depth++;
        try {
            event.run();
            if (depth == 1) {
                advance();
            }
        } catch (RuntimeException e) {
            FaultLog.report(LOG, "A stream failed, and is left to Envoy's failure mode", e);
            close(Status.INTERNAL);
        } finally {
            depth--;
        }
    }

    /** A loop, because asking for a message can deliver it at once. */
    @GuardedBy("this")
    private void advance() {
        while (!ended && outbox.flush()) {
            if (handlers != null) {
                handlers.request().flushed();
                if (handlers.request().isRouting()) {
                    return;
                }
            }
            if (finishing) {
                close(Status.OK);
            } else if (awaitsMessage) {
                return;
            } else {
                awaitsMessage = true;
                call.request(1);
            }
        }
    }

    /** Ends the stream if Envoy can finish its request without us. In duplex it would lose the bytes in flight. */
    synchronized void leaveIfUnneeded() {
        if (handlers != null
                && awaitsMessage
                && handlers.request().isAnswered()
                && !handlers.request().hasOpenPrefillLeg()
                && !handlers.response().isWatching()
                && !handlers.modes().echoesRequest()
                && !handlers.modes().echoesResponse()) {
            close(Status.OK);
        }
    }

    @Override
    public void onHalfClose() {
        step(this::onGatewayLeft);
    }

    private synchronized void onGatewayLeft() {
        finishing = true;
        if (handlers != null) {
            handlers.request().onGatewayLeft();
        }
    }

    private synchronized void close(Status status) {
        if (!ended) {
            end();
            call.close(status, new Metadata());
        }
    }

    @Override
    public void onCancel() {
        end();
    }

    @Override
    public void onComplete() {
        end();
    }

    private synchronized void end() {
        if (ended) {
            return;
        }
        ended = true;
        outbox.discard();
        onEnd.accept(this);
        if (handlers != null) {
            try {
                handlers.response().end();
            } finally {
                handlers.request().close();
                handlers.reporter().end();
            }
        }
    }
}
