package io.warmpath.server.extproc;

import com.google.protobuf.ByteString;
import io.envoyproxy.envoy.extensions.filters.http.ext_proc.v3.ProcessingMode.BodySendMode;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpBody;
import io.envoyproxy.envoy.service.ext_proc.v3.HttpHeaders;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * The request half of a stream: gathers the body, asks the router, and steers. Its stream serialises all calls, and
 * delivers no message while it {@link #isRouting}.
 *
 * <p>A buffered body is steered in the reply to the body. Everything else is steered in the reply to the headers, which
 * in duplex waits for the body and is followed by its echo.
 */
final class RequestSide {
    private enum State {
        READING,
        ROUTING,
        STEERED,
        REFUSED
    }

    private final ProcessorContext context;
    private final BodyModes modes;
    private final Outbox outbox;
    private final Executor onStream;
    private final Lease lease;

    private State state = State.READING;
    private HeaderBlock headers = HeaderBlock.UNSEEN;
    private @Nullable String session;
    private QueueHints hints = QueueHints.NONE;
    private boolean owesHeadersReply;
    private long bodyBytes;
    private boolean bodyEnded;
    private boolean endedByTrailers;
    private boolean closed;
    private @Nullable CompletableFuture<Decision> pending;
    private @Nullable Decision decision;

    /** Decisions come back through {@code onStream}, which serialises them with the other calls. */
    RequestSide(ProcessorContext context, BodyModes modes, Outbox outbox, Executor onStream) {
        this.context = context;
        this.modes = modes;
        this.outbox = outbox;
        this.onStream = onStream;
        this.lease = new Lease(context.budget());
    }

    void onHeaders(ProcessingRequest message) {
        HttpHeaders all = message.getRequestHeaders();
        hints = context.queues() ? Hints.of(message) : QueueHints.NONE;
        HeaderBlock received = HeaderBlock.of(all);
        session = context.sessionHeader() == null ? null : HeaderBlock.valueOf(context.sessionHeader(), all);
        headers = received;
        owesHeadersReply = true;
        if (received.contentLength().orElse(0) > context.maxBodyBytes()) {
            refuseAsTooLarge();
        } else if (received.endsStream() || !(modes.buffersRequest() || modes.echoesRequest())) {
            routeUnread(Reason.NO_BODY);
        } else if (received.compressed()) {
            routeUnread(Reason.COMPRESSED);
        } else if (!lease.hasRoomFor(received.contentLength())) {
            routeUnread(Reason.OVER_BUDGET);
        } else if (modes.buffersRequest()) {
            owesHeadersReply = false;
            outbox.send(Replies.REQUEST_HEADERS_STRIPPED);
        }
    }

    /**
     * Part of a message has reached the transport. Returns false if it is a buffered body and the room for it has gone:
     * the request is then placed unread, and only the stream's end will stop the rest from coming.
     */
    boolean onBytes(long bytes) {
        if (state != State.READING || !modes.buffersRequest() || lease.arriving(bytes)) {
            return true;
        }
        routeUnread(Reason.OVER_BUDGET);
        return false;
    }

    void onBody(HttpBody chunk) {
        if (bodyEnded && modes.echoesRequest()) {
            return; // Envoy can repeat the last chunk of a long body
        }
        bodyEnded = chunk.getEndOfStream();
        bodyBytes += chunk.getBody().size();
        if (bodyBytes > context.maxBodyBytes()) {
            refuseAsTooLarge();
        } else if (state == State.STEERED) {
            passOn(chunk.getBody());
        } else if (!lease.append(chunk.getBody())) {
            routeUnread(Reason.OVER_BUDGET);
        } else if (bodyEnded || !modes.echoesRequest()) {
            routeBody();
        }
    }

    private void passOn(ByteString chunk) {
        if (modes.echoesRequest()) {
            Replies.echoRequest(chunk, bodyEnded, outbox);
        } else {
            outbox.send(Replies.REQUEST_BODY_UNCHANGED);
        }
    }

    void onTrailers() {
        if (state == State.READING && owesHeadersReply) {
            endedByTrailers = true;
            routeBody();
        } else {
            outbox.send(Replies.REQUEST_TRAILERS_UNCHANGED);
        }
    }

    private void routeBody() {
        ByteBuffer body = lease.openForRouting();
        route(
                body == null
                        ? RouteRequest.unread(headers.path(), Reason.OVER_BUDGET)
                        : RouteRequest.of(headers.path(), body));
    }

    private void routeUnread(Reason why) {
        route(RouteRequest.unread(headers.path(), why));
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the stream handles what its tasks throw
    private void route(RouteRequest request) {
        state = State.ROUTING;
        long startNanos = System.nanoTime();
        pending = context.router()
                .submit(request.inSession(session).queuedBy(hints, longest -> onStream.execute(() -> waits(longest))));
        pending.thenAcceptAsync(
                made -> decided(
                        made, System.nanoTime() - startNanos - made.waited().toNanos()),
                onStream);
    }

    /** Envoy would give up on us, and send the request on around the queue. In duplex it has no timer, and we the only copy. */
    private void waits(Duration longest) {
        if (state != State.ROUTING || closed) {
            return;
        }
        lease.routed();
        if (!modes.echoesRequest()) {
            context.metrics().releasedEarly(lease.release());
            outbox.send(Replies.extendTimer(longest));
        }
    }

    private void refuseAsTooLarge() {
        // A request that was steered before its length showed has been counted already.
        if (decision == null) {
            context.metrics().decided(new TooLarge(), 0);
        }
        answer(new TooLarge());
    }

    private void decided(Decision made, long nanos) {
        decision = made;
        if (closed) {
            close();
        } else {
            context.metrics().decided(made, nanos);
            answer(made);
        }
    }

    private void answer(Decision made) {
        Refusal refusal = Refusal.of(made, context.rejectStatus());
        if (refusal == null) {
            state = State.STEERED;
            steer(made.placement());
        } else {
            state = State.REFUSED;
            outbox.send(refusal.reply(
                    context.decisionHeaders() ? Steering.explanation(made) : HeaderMutation.getDefaultInstance()));
        }
    }

    private void steer(@Nullable Placement placement) {
        HeaderMutation changes = placement == null ? Steering.STRIP : Steering.requestHeaders(placement);
        ProcessingResponse.Builder reply =
                owesHeadersReply ? Replies.requestHeaders(changes) : Replies.bufferedRequestBody(changes);
        if (placement != null) {
            reply.setDynamicMetadata(Steering.metadata(placement));
        }
        if (owesHeadersReply && modes.buffersRequest() && !headers.endsStream()) {
            reply.setModeOverride(Replies.bodyModes(BodySendMode.NONE, modes.response()));
        }
        if (owesHeadersReply || !modes.echoesRequest()) {
            outbox.send(reply.build());
        }
        ByteString body = lease.routed();
        if (modes.echoesRequest()) {
            Replies.echoRequest(body, bodyEnded, outbox);
        }
        if (endedByTrailers) {
            outbox.send(Replies.REQUEST_TRAILERS_UNCHANGED);
        }
    }

    /** Every reply so far is with the transport. */
    void flushed() {
        if (isAnswered()) {
            context.metrics().releasedEarly(lease.release());
        }
    }

    boolean isRouting() {
        return state == State.ROUTING;
    }

    boolean isRefused() {
        return state == State.REFUSED;
    }

    boolean isAnswered() {
        return state == State.STEERED || state == State.REFUSED;
    }

    @Nullable
    Decision decision() {
        return decision;
    }

    /** Frees the lease and the worker, whatever the state. Safe to repeat. */
    void close() {
        closed = true;
        if (pending != null) {
            pending.cancel(false);
        }
        lease.release();
        Placement placement = decision == null ? null : decision.placement();
        if (placement != null) {
            placement.close();
        }
    }
}
