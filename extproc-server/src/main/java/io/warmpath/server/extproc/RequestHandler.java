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
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.Router;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Decided;
import io.warmpath.server.security.BodyEdit;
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
final class RequestHandler {
    private enum State {
        RECEIVING,
        ROUTING,
        STEERED,
        /** Answered in a worker's place. */
        REFUSED
    }

    private final ProcessorContext context;
    private final ServerConfig config;
    private final StreamOptions options;
    private final BodyModes modes;
    private final Outbox outbox;
    private final Executor onStream;
    private final BodyBuffer buffer;
    private final boolean shadow;

    private State state = State.RECEIVING;
    private HeaderBlock headers = HeaderBlock.UNSEEN;
    private RequestAttributes attributes = RequestAttributes.UNSEEN;
    private boolean owesHeadersReply;
    private long bodyBytes;
    private boolean bodyEnded;
    private boolean endedByTrailers;
    private boolean edited;
    private boolean extendedTimer;
    private boolean closed;
    private long routingSinceNanos;
    private @Nullable CompletableFuture<Decision> pending;
    private @Nullable Decision decision;

    /** Decisions come back through {@code onStream}, which serialises them with the other calls. */
    RequestHandler(
            ProcessorContext context,
            ServerConfig config,
            StreamOptions options,
            BodyModes modes,
            Outbox outbox,
            Executor onStream) {
        this.context = context;
        this.config = config;
        this.options = options;
        this.modes = modes;
        this.outbox = outbox;
        this.onStream = onStream;
        this.buffer = new BodyBuffer(context.budget());
        this.shadow = config.routing().steering().shadow();
    }

    void onHeaders(ProcessingRequest message) {
        headers = HeaderBlock.of(message.getRequestHeaders());
        attributes = RequestAttributes.of(message, options, config);
        owesHeadersReply = true;
        if (listedModels(message.getRequestHeaders())) {
            state = State.REFUSED;
        } else if (isTooLarge(headers.contentLength().orElse(0))) {
            refuseAsTooLarge();
        } else if (headers.endsStream() || !(modes.buffersRequest() || modes.echoesRequest())) {
            routeUnread(Reason.NO_BODY);
        } else if (headers.compressed()) {
            routeUnread(Reason.COMPRESSED);
        } else if (headers.contentLength().orElse(0) > context.maxBodyBytes()
                || !buffer.hasRoomFor(headers.contentLength())) {
            routeUnread(Reason.OVER_BUDGET);
        } else if (modes.buffersRequest()) {
            owesHeadersReply = false;
            outbox.send(shadow ? Replies.REQUEST_HEADERS_UNCHANGED : Replies.REQUEST_HEADERS_STRIPPED);
        }
    }

    /** A client without the workers' key is left to a worker, which will refuse it. */
    private boolean listedModels(HttpHeaders all) {
        if (shadow
                || router() == null
                || !ModelListing.isAskedFor(headers.path(), all)
                || !context.admitsToWorkers().test(HeaderBlock.valueOf("authorization", all))) {
            return false;
        }
        ProcessingResponse listing = ModelListing.reply(
                context.modelsOfPool().apply(attributes.pool()),
                config.routing().steering());
        if (listing != null) {
            outbox.send(listing);
        }
        return listing != null;
    }

    private @Nullable Router router() {
        return context.routerOfPool().apply(attributes.pool());
    }

    private boolean isTooLarge(long bytes) {
        return !shadow && bytes > context.maxBodyBytes();
    }

    /**
     * Part of a message has reached the transport. Returns false if it is a buffered body and the room for it has gone:
     * the request is then placed unread, and only the stream's end will stop the rest from coming.
     */
    boolean onBytes(long bytes) {
        if (state != State.RECEIVING || !modes.buffersRequest() || buffer.arriving(bytes)) {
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
        if (isTooLarge(bodyBytes)) {
            refuseAsTooLarge();
        } else if (state == State.STEERED) {
            passOn(chunk.getBody());
        } else if (!buffer.append(chunk.getBody())) {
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
        if (state == State.RECEIVING && owesHeadersReply) {
            endedByTrailers = true;
            routeBody();
        } else {
            outbox.send(Replies.REQUEST_TRAILERS_UNCHANGED);
        }
    }

    private void routeBody() {
        ByteBuffer body = buffer.openForRouting();
        if (body == null) {
            routeUnread(Reason.OVER_BUDGET);
            return;
        }
        startRouting();
        BodyEdit edit = BodyEdit.of(
                headers.path(), attributes.hints().tenant(), attributes.modelRewrite(), config, context.secret());
        RouteRequest request = RouteRequest.of(headers.path(), body);
        route(edit.isEmpty() ? request : request.editedBy(original -> applyEdit(edit, original)));
    }

    /** Runs on the router's executor. The stream has the edited body before it gets the decision. */
    private ByteBuffer applyEdit(BodyEdit edit, ByteBuffer original) {
        ByteBuffer result = edit.applyTo(original);
        if (result == null) {
            return original;
        }
        onStream.execute(() -> {
            if (!closed) {
                edited = true;
                buffer.replace(result);
            }
        });
        return result;
    }

    private void routeUnread(Reason why) {
        startRouting();
        route(RouteRequest.unread(headers.path(), why));
    }

    private void startRouting() {
        state = State.ROUTING;
        routingSinceNanos = System.nanoTime();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the stream handles what its tasks throw
    private void route(RouteRequest request) {
        Router router = router();
        if (router == null) {
            decided(RoutingDecision.unplaced(Reason.UNKNOWN_POOL));
            return;
        }
        pending = router.submit(request.inSession(attributes.session())
                .within(attributes.subset())
                .queuedBy(attributes.hints(), longest -> onStream.execute(() -> waits(longest))));
        pending.thenAcceptAsync(made -> decided((RoutingDecision) made), onStream);
    }

    /** Extends Envoy's timer, or the request would bypass the queue. Duplex has no timer, and we must keep the body. */
    private void waits(Duration longest) {
        if (state != State.ROUTING || closed || extendedTimer) {
            return;
        }
        buffer.routed();
        if (!modes.echoesRequest()) {
            if (!edited) {
                context.observer().metrics().releasedEarly(buffer.release());
            }
            extendedTimer = true;
            outbox.send(Replies.extendTimer(longest));
        }
    }

    private void refuseAsTooLarge() {
        startRouting();
        Decided tooLarge = describe(RoutingDecision.unplaced(Reason.TOO_LARGE));
        // A request that was steered before its length showed has been counted already.
        if (decision == null) {
            context.observer().decided(tooLarge);
        }
        answer(tooLarge);
    }

    private void decided(RoutingDecision made) {
        decision = made;
        if (config.tenants().salted() && !edited && !headers.endsStream()) {
            context.observer().metrics().unsalted();
        }
        if (closed) {
            close();
        } else {
            Decided decided = describe(made);
            context.observer().decided(decided);
            answer(decided);
        }
    }

    private Decided describe(RoutingDecision made) {
        long nanos = System.nanoTime() - routingSinceNanos - made.waited().toNanos();
        // A name that no pool has could be anything.
        String pool = router() == null ? "" : attributes.pool();
        return new Decided(made, pool, attributes.ids(), Math.max(0, nanos));
    }

    private void answer(Decided decided) {
        Decision made = decided.decision();
        if (shadow || made.outcome() != Decision.Outcome.REFUSE) {
            state = State.STEERED;
            steer(decided, shadow ? null : made.placement());
        } else {
            state = State.REFUSED;
            outbox.send(LocalReply.of(made, config.rejectStatus())
                    .reply(config.decisionHeaders() ? Steering.explanation(made) : HeaderMutation.getDefaultInstance())
                    .setDynamicMetadata(DecisionMetadata.of(decided, null))
                    .build());
        }
    }

    private void steer(Decided decided, @Nullable Placement placement) {
        HeaderMutation unsteered = shadow ? HeaderMutation.getDefaultInstance() : Steering.STRIP;
        HeaderMutation changes =
                placement == null ? unsteered : Steering.requestHeaders(placement, options.rewritesHost());
        ByteString body = buffer.routed();
        ProcessingResponse.Builder reply = owesHeadersReply
                ? Replies.requestHeaders(changes)
                : Replies.bufferedRequestBody(changes, edited ? body : null);
        reply.setDynamicMetadata(DecisionMetadata.of(decided, placement));
        if (owesHeadersReply && modes.buffersRequest() && !headers.endsStream()) {
            reply.setModeOverride(Replies.bodyModes(BodySendMode.NONE, modes.response()));
        }
        if (owesHeadersReply || !modes.echoesRequest()) {
            outbox.send(reply.build());
        }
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
            context.observer().metrics().releasedEarly(buffer.release());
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

    /** Frees the body and the worker, whatever the state. Safe to repeat. */
    void close() {
        closed = true;
        if (pending != null) {
            pending.cancel(false);
        }
        buffer.release();
        Placement placement = decision == null ? null : decision.placement();
        if (placement != null) {
            placement.close();
        }
    }
}
