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
import io.warmpath.reservation.SplitPlacement;
import io.warmpath.router.RoutingDecision;
import io.warmpath.server.config.PoolConfig;
import io.warmpath.server.config.ServerConfig;
import io.warmpath.server.observe.Answerer;
import io.warmpath.server.observe.Decided;
import io.warmpath.server.pools.RoutedPool;
import io.warmpath.server.security.BodyEdit;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.time.Throttle;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The request half of a stream: gathers the body, asks the router, and steers. Its stream serialises all calls, and
 * delivers no message while it {@link #isRouting}.
 *
 * <p>A buffered body is steered in the reply to the body. Everything else is steered in the reply to the headers, which
 * in duplex waits for the body and is followed by its echo.
 */
final class RequestHandler {
    private static final Logger LOG = LoggerFactory.getLogger(RequestHandler.class);
    private static final Throttle MODE_WARNINGS = new Throttle();
    private static final Duration LONGEST_WAIT_FOR_TURN = Duration.ofSeconds(30);
    private static final long ASSUMED_BODY_BYTES = 1 << 20;

    private enum State {
        AWAITING_TURN,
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
    private final RequestReporter reporter;
    private final boolean shadow;
    private final PrefillSettings prefill;

    private State state = State.RECEIVING;
    private RequestReader reader;
    private String pool = PoolConfig.DEFAULT;
    private BodyGate.@Nullable Turn turn;
    private boolean owesHeadersReply;
    private long bodyBytes;
    private boolean bodyEnded;
    private boolean endedByTrailers;
    private boolean edited;
    private boolean salted;
    private boolean queued;

    private boolean closed;
    private boolean requestSeen;

    private long routingSinceNanos;
    private @Nullable CompletableFuture<Decision> pending;
    private @Nullable Decision decision;
    private LegHeaders legHeaders = LegHeaders.NONE;
    private @Nullable PrefillExchange exchange;

    /** Decisions come back through {@code onStream}, which serialises them with the other calls. */
    RequestHandler(
            ProcessorContext context,
            ServerConfig config,
            StreamOptions options,
            BodyModes modes,
            Outbox outbox,
            RequestReporter reporter,
            Executor onStream) {
        this.context = context;
        this.config = config;
        this.options = options;
        this.modes = modes;
        this.outbox = outbox;
        this.onStream = onStream;
        this.buffer = new BodyBuffer(context.budget());
        this.reporter = reporter;
        this.shadow = config.routing().steering().shadow();
        this.prefill = config.routing().steering().prefill();
        this.reader = RequestReader.of(context, config, HeaderBlock.UNSEEN, RequestAttributes.UNSEEN);
    }

    void onHeaders(ProcessingRequest message) {
        requestSeen = true;
        HeaderBlock headers = HeaderBlock.of(message.getRequestHeaders(), options::engineTarget);
        reader = RequestReader.of(
                context, config, headers, RequestAttributes.of(message, options, config, context.workers()::admits));
        reporter.sawHeaders(message.getRequestHeaders());
        legHeaders = prefill.direct() ? LegHeaders.of(message.getRequestHeaders()) : LegHeaders.NONE;
        pool = reader.attributes().pool();
        owesHeadersReply = true;
        long length = headers.contentLength().orElse(ASSUMED_BODY_BYTES);
        if (listedModels(message.getRequestHeaders())) {
            state = State.REFUSED;
            reporter.leaveUncounted();
        } else if (isTooLarge(headers.contentLength().orElse(0))) {
            refuse(Reason.TOO_LARGE);
        } else if (headers.endsStream() || headers.isTunnel()) {
            routeUnread(Reason.NO_BODY);
        } else if (!modes.buffersRequest() && !modes.echoesRequest()) {
            if (MODE_WARNINGS.tryPass(Duration.ofHours(1).toNanos(), System.nanoTime())) {
                LOG.warn(
                        "The gateway's request_body_mode is {}, so requests are placed without their prompts or models. Set it to BUFFERED or FULL_DUPLEX_STREAMED.",
                        modes.request());
            }
            routeUnread(Reason.UNSUPPORTED_BODY_MODE);
        } else if (headers.compressed() && !reader.mustReadBody()) {
            routeUnread(Reason.COMPRESSED);
        } else if (headers.contentLength().orElse(0) > context.maxBodyBytes()) {
            routeUnread(Reason.OVER_BUDGET);
        } else if (length <= BodyGate.SMALL_BYTES) {
            receiveBody();
        } else {
            awaitTurn(length);
        }
    }

    /** A body that only a cache hit depends on is not worth more than the deadline. An unread one could not queue. */
    private void awaitTurn(long length) {
        boolean patient = reader.needsBody()
                || (!shadow && !config.routing().admission().longestWaitInAll().isZero());
        Duration patience = patient ? LONGEST_WAIT_FOR_TURN : config.routing().deadline();
        turn = context.gate().enter(length, patience, () -> onStream.execute(this::onWaitOver));
        if (patient && modes.buffersRequest()) {
            turn.repeat(() -> onStream.execute(this::extendBodyTimer));
        }
        if (turn.wasGranted()) {
            receiveBody();
        } else {
            state = State.AWAITING_TURN;
            if (patient && modes.buffersRequest()) {
                outbox.send(Replies.extendTimer(patience));
            }
        }
    }

    /**
     * We cannot see when Envoy starts the body's timer. It ignores an extension before that, and all but the first after
     * it, so this one is repeated, and covers any wait in a queue too.
     */
    private void extendBodyTimer() {
        if (!closed && !queued && !isAnswered() && state != State.AWAITING_TURN) {
            outbox.send(Replies.extendTimer(LONGEST_WAIT_FOR_TURN.plus(config.longestWait())));
        }
    }

    private void onWaitOver() {
        if (state != State.AWAITING_TURN || closed) {
            return;
        }
        if (turn != null && turn.wasGranted()) {
            receiveBody();
        } else {
            doWithoutBody(Reason.OVERLOADED);
        }
    }

    private void receiveBody() {
        state = State.RECEIVING;
        if (!buffer.hasRoomFor(reader.headers().contentLength()) && !reader.needsBody()) {
            routeUnread(Reason.OVER_BUDGET);
        } else if (modes.buffersRequest()) {
            owesHeadersReply = false;
            outbox.send(shadow ? Replies.REQUEST_HEADERS_UNCHANGED : Replies.REQUEST_HEADERS_STRIPPED);
        }
    }

    /** The gate bounds what these take beyond the budget. */
    private boolean mayOverdraw() {
        return reader.needsBody() && (turn == null || turn.isHeld());
    }

    /** A client without the workers' key is left to a worker, which will refuse it. */
    private boolean listedModels(HttpHeaders all) {
        if (shadow
                || !ModelListing.isAskedFor(reader.headers().path())
                || !"GET".equals(HeaderBlock.valueOf(":method", all))
                || !reader.attributes().hasWorkersKey()) {
            return false;
        }
        ProcessingResponse listing = ModelListing.reply(reader.headers(), reader.models());
        if (listing != null) {
            outbox.send(listing);
        }
        return listing != null;
    }

    private boolean isTooLarge(long bytes) {
        return !shadow && !reader.headers().isTunnel() && bytes > context.maxBodyBytes();
    }

    /**
     * Part of a message has reached the transport. Returns false if it is a buffered body and the room for it has gone:
     * the request is then placed unread, and only the stream's end will stop the rest from coming.
     */
    boolean onBytes(long bytes) {
        if (turn != null) {
            turn.bodyIsArriving();
        }
        if (state != State.RECEIVING || !modes.buffersRequest() || buffer.arriving(bytes, mayOverdraw())) {
            return true;
        }
        doWithoutBody(Reason.OVER_BUDGET);
        return false;
    }

    void onBody(HttpBody chunk) {
        if (bodyEnded && modes.echoesRequest()) {
            return; // Envoy can repeat the last chunk of a long body
        }
        bodyEnded = chunk.getEndOfStream();
        bodyBytes += chunk.getBody().size();
        if (isTooLarge(bodyBytes)) {
            refuse(Reason.TOO_LARGE);
        } else if (state == State.STEERED) {
            passOn(chunk.getBody());
        } else if (!buffer.append(chunk.getBody(), mayOverdraw())) {
            doWithoutBody(Reason.OVER_BUDGET);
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

    @SuppressWarnings("FutureReturnValueIgnored") // the stream handles what its tasks throw
    private void routeBody() {
        Reason whyUnread = null;
        if (reader.headers().compressed()) {
            whyUnread = Reason.COMPRESSED;
        } else if (!buffer.reserveForRouting()) {
            whyUnread = Reason.OVER_BUDGET;
        }
        if (whyUnread != null && !reader.needsBody()) {
            routeUnread(whyUnread);
            return;
        }
        startRouting();
        reader.withBody(buffer.open(), whyUnread, (body, withSalt) -> onStream.execute(() -> onEdit(body, withSalt)))
                .thenAccept(request -> onStream.execute(() -> route(request)));
    }

    /** The stream has the edited body before it gets the decision. */
    private void onEdit(ByteBuffer body, boolean withSalt) {
        if (!closed) {
            edited = true;
            salted = withSalt;
            buffer.replace(body);
        }
    }

    private void doWithoutBody(Reason why) {
        if (reader.mustReadBody()) {
            refuse(Reason.ROUTER_BUSY);
        } else {
            routeUnread(why);
        }
    }

    private void routeUnread(Reason why) {
        startRouting();
        route(reader.withoutBody(why));
    }

    private void startRouting() {
        state = State.ROUTING;
        routingSinceNanos = System.nanoTime();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the stream handles what its tasks throw
    private void route(RouteRequest request) {
        if (closed) {
            return;
        }
        RequestAttributes attributes = reader.attributes();
        if (reader.models().redirects()) {
            pool = reader.models().poolFor(request.model(), request.path(), attributes.session());
        }
        RoutedPool chosen = context.pools().apply(pool);
        if (chosen == null) {
            decided(RoutingDecision.unplaced(Reason.UNKNOWN_POOL));
            return;
        }
        pending = chosen.router()
                .submit(
                        request.inSession(attributes.session())
                                .within(attributes.subset())
                                .authenticated(attributes.hasWorkersKey())
                                .queuedBy(attributes.hints(), longest -> onStream.execute(() -> waits(longest))),
                        attributes.admission());
        pending.thenAcceptAsync(made -> decided((RoutingDecision) made), onStream);
    }

    /** Extends Envoy's timer, or the request would bypass the queue. Duplex has no timer, and we must keep the body. */
    private void waits(Duration longest) {
        if (state != State.ROUTING || closed || queued) {
            return;
        }
        queued = true;
        endTurn();
        buffer.routed();
        if (!modes.echoesRequest()) {
            if (!edited
                    && !prefill.editsBodies()
                    && !Steering.takesRankInBody(reader.headers().path())) {
                context.observer().metrics().releasedEarly(buffer.release());
            }
            outbox.send(Replies.extendTimer(longest.plus(prefill.longestExchange())));
        }
    }

    private void endTurn() {
        if (turn != null) {
            turn.end();
        }
    }

    private void refuse(Reason why) {
        startRouting();
        answer(describe(RoutingDecision.unplaced(why)));
    }

    private void decided(RoutingDecision made) {
        decision = made;
        if (closed) {
            close();
        } else if (config.tenants().saltRequired()
                && lacksSalt()
                && !shadow
                && made.outcome() != Decision.Outcome.REFUSE) {
            releaseWorker();
            decision = null;
            refuse(Reason.UNSALTABLE);
        } else if (!modes.announced()
                && !shadow
                && made.placement() == null
                && made.outcome() != Decision.Outcome.REFUSE) {
            refuse(Reason.NO_HEALTHY_WORKER); // the picker protocol has no way to leave the choice to the gateway
        } else if (prefill.editsBodies()
                && !shadow
                && made.outcome() != Decision.Outcome.REFUSE
                && (bodyEnded || endedByTrailers)) {
            exchange = new PrefillExchange(
                    context, prefill, reader.headers().path(), legHeaders, made, new Exchanging(made), onStream);
            exchange.start(buffer.open());
        } else {
            if (prefill.direct() && made.placement() instanceof SplitPlacement withoutBody) {
                withoutBody.doWithoutPrefill();
            }
            answer(describe(made));
        }
    }

    /** What a {@link PrefillExchange} may do with the request. Its time does not count as the decision's. */
    private final class Exchanging implements PrefillExchange.Gateway {
        private final RoutingDecision made;
        private final Decided decided;

        Exchanging(RoutingDecision made) {
            this.made = made;
            this.decided = describe(made);
        }

        @Override
        public void hold() {
            waits(Duration.ZERO);
        }

        @Override
        public void forward(@Nullable List<ByteBuffer> body) {
            if (body != null) {
                edited = true;
                buffer.replace(body);
            }
            answer(decided);
        }

        @Override
        public void refuse(Reason why, LocalReply reply) {
            releaseWorker();
            RoutingDecision refusal = made.refusedFor(why);
            sendRefusal(new Decided(refusal, decided.pool(), decided.ids(), decided.routingNanos()), reply);
        }
    }

    private boolean lacksSalt() {
        return config.tenants().salted() && !salted && !reader.headers().endsStream() && !(bodyEnded && bodyBytes == 0);
    }

    private void count(Decided decided) {
        reporter.count(
                decided,
                reader.headers().path(),
                reader.attributes().hints(),
                lacksSalt() && !config.tenants().saltRequired());
    }

    /** Envoy says the same when its client has left as when its timer has run out, and it has passed the request on. */
    void onGatewayLeft() {
        // What an earlier filter refuses reaches us only as a response.
        if (requestSeen && !queued && !isAnswered()) {
            salted = false;
            count(describe(RoutingDecision.unplaced(Reason.UNDECIDED)));
        }
    }

    private Decided describe(RoutingDecision made) {
        long nanos = routingSinceNanos == 0
                ? 0
                : System.nanoTime() - routingSinceNanos - made.waited().toNanos();
        // A name that no pool has could be anything.
        return new Decided(
                made,
                context.pools().apply(pool) == null ? "" : pool,
                reader.attributes().ids(),
                Math.max(0, nanos));
    }

    private void answer(Decided decided) {
        RoutingDecision made = decided.decision();
        if (shadow || made.outcome() != Decision.Outcome.REFUSE) {
            endTurn();
            count(decided);
            state = State.STEERED;
            steer(decided, shadow ? null : made.placement());
        } else {
            sendRefusal(decided, LocalReply.of(made, config.rejectStatus()));
        }
    }

    private void sendRefusal(Decided decided, LocalReply reply) {
        endTurn();
        count(decided);
        reporter.refused(reply.status());
        state = State.REFUSED;
        outbox.send(reply.reply(
                        reporter.responseHeaders(decided.decision(), Answerer.WARMPATH),
                        reader.headers().hasOrigin())
                .setDynamicMetadata(DecisionMetadata.of(decided, null))
                .build());
    }

    private void steer(Decided decided, @Nullable Placement placement) {
        HeaderMutation unsteered = shadow ? HeaderMutation.getDefaultInstance() : Steering.STRIP;
        // Some gateways that speak the picker protocol take the whole list for one address.
        boolean withFallbacks = options.fromEnvoy() || !modes.echoesRequest();
        String destinations = placement == null ? null : Steering.destinations(placement, withFallbacks);
        HeaderMutation changes = placement == null || destinations == null
                ? unsteered
                : Steering.requestHeaders(placement, destinations, options.rewritesHost(), prefill.direct());
        if (prefill.direct() && !shadow) {
            changes = legHeaders.forDecodeLeg(changes, placement != null && placement.prefillAddress() != null);
            legHeaders = LegHeaders.NONE;
        }
        if (placement != null
                && placement.rank().isPresent()
                && bodyEnded
                && Steering.takesRankInBody(reader.headers().path())) {
            ByteBuffer ranked =
                    BodyEdit.withRank(buffer.open(), placement.rank().getAsInt());
            if (ranked != null) {
                onEdit(ranked, salted);
            }
        }
        ByteString body = buffer.routed();
        ProcessingResponse.Builder reply = owesHeadersReply
                ? Replies.requestHeaders(changes)
                : Replies.bufferedRequestBody(changes, edited ? body : null);
        reply.setDynamicMetadata(DecisionMetadata.of(decided, destinations));
        if (owesHeadersReply && modes.buffersRequest() && !reader.headers().endsStream()) {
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

    /** Moves the placement to whoever answered, and returns what to add to the response. */
    HeaderMutation onResponse(HeaderBlock headers, String address) {
        // The decode worker's own error says more than a failure of the prefill leg would.
        if (exchange != null && headers.status() >= 400) {
            exchange.close();
        }
        reporter.responded(headers.status(), address);
        return decision == null ? HeaderMutation.getDefaultInstance() : reporter.answeredBy(address, decision);
    }

    /** Every reply so far is with the transport. */
    void flushed() {
        if (isAnswered()) {
            context.observer().metrics().releasedEarly(buffer.release());
        }
    }

    boolean isRouting() {
        return state == State.ROUTING || state == State.AWAITING_TURN;
    }

    boolean hasOpenPrefillLeg() {
        return exchange != null && exchange.hasOpenLeg();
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
        onGatewayLeft();
        closed = true;
        endTurn();
        if (pending != null) {
            pending.cancel(false);
        }
        if (exchange != null) {
            exchange.close();
        }
        buffer.release();
        releaseWorker();
    }

    private void releaseWorker() {
        Placement placement = decision == null ? null : decision.placement();
        if (placement != null) {
            placement.close();
        }
    }
}
