package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Pool;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.Api;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.UnreadableRequestException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One request, from its bytes to its tickets. The work and the deadline race to hand it on as an {@link Application}, and
 * the caller can cancel at any time.
 */
final class Submission {
    private static final Logger LOG = LoggerFactory.getLogger(Submission.class);

    private final RouterParts router;
    private final String path;
    private final int bodyBytes;
    private final @Nullable Reason whyUnread;
    private final long allowedNanos;
    private final CompletableFuture<Decision> decision = new CompletableFuture<>();
    private final Application.Caller caller;

    /** Done once the request is handed on, answered or cancelled. */
    private final CompletableFuture<Boolean> read = new CompletableFuture<>();

    /** Dropped once read, so that neither a queued task nor a waiting request holds bytes. */
    private volatile @Nullable ByteBuffer body;

    private volatile Intent intent;

    Submission(RouterParts router, RouteRequest request) {
        this.router = router;
        this.path = request.path();
        this.body = request.body();
        this.bodyBytes = request.body().remaining();
        this.whyUnread = request.whyUnread();
        this.allowedNanos = router.settings().deadline().toNanos();
        this.caller = new Application.Caller(
                decision, request.onWait(), router.scheduler().nanoTime(), bodyBytes);
        this.intent = new Intent(
                router.fleet().everyone(),
                router.responses().ownerOf(StoredResponses.idIn(path)),
                request.session(),
                new Reservation.Expectation(false, Api.forPath(path) == Api.RESPONSES),
                request.hints());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the clean-up cannot fail
    CompletableFuture<Decision> start() {
        if (whyUnread != null || bodyBytes == 0) {
            placeByLoad(whyUnread != null ? whyUnread : Reason.NO_BODY);
            return decision;
        }
        // Tokenizing stops by itself at the deadline. This catches a full pool, and steps that cannot stop.
        Runnable cancelTimer = router.scheduler().schedule(allowedNanos * 3 / 2, () -> placeByLoad(Reason.DEADLINE));
        read.thenRun(() -> {
            body = null;
            cancelTimer.run();
        });
        decision.whenComplete((result, cancellation) -> read.complete(true));
        offload(this::parse);
        return decision;
    }

    CompletableFuture<Decision> startKnown(int[] tokens) {
        intent = new Intent(
                intent.pool(), null, intent.session(), new Reservation.Expectation(true, false), intent.hints());
        Map<Integer, Ticket> byBlockSize = new HashMap<>();
        List<Offer> offers = new ArrayList<>();
        for (Worker worker : intent.pool().eligible(router.scheduler().nanoTime())) {
            Ticket ticket = byBlockSize.computeIfAbsent(
                    worker.blockSize(),
                    size -> Ticket.ofPlainTokens(router.fleet().keys(), tokens, size));
            offers.add(new Offer(worker, worker.mode(), ticket));
        }
        handOn(intent, offers, router.selfCheck()::sample);
        return decision;
    }

    private void offload(Consumer<ByteBuffer> step) {
        try {
            router.heavyWork().execute(() -> run(step));
        } catch (RejectedExecutionException e) {
            placeByLoad(Reason.OVERLOADED);
        }
    }

    private void run(Consumer<ByteBuffer> step) {
        ByteBuffer bytes = body;
        if (bytes == null) {
            return;
        }
        try {
            step.accept(bytes);
        } catch (RuntimeException | StackOverflowError | LinkageError e) {
            FaultLog.report(LOG, "Routing failed; the request is placed by load", e);
            placeByLoad(Reason.INTERNAL_ERROR);
        }
    }

    private void parse(ByteBuffer bytes) {
        Api api = Api.forPath(path);
        if (api == null) {
            placeUnreadable(bytes, Reason.UNKNOWN_PATH);
            return;
        }
        ParsedRequest request;
        try {
            request = ParsedRequest.parse(api, bytes.array(), bytes.arrayOffset() + bytes.position(), bodyBytes);
        } catch (UnreadableRequestException e) {
            placeUnreadable(bytes, Ticketing.reasonFor(e));
            return;
        }
        Pool served = router.fleet().poolFor(request.model());
        if (served == null) {
            Reason reason = router.fleet().knowsEveryModel() ? Reason.UNKNOWN_MODEL : Reason.STALE_VIEW;
            if (read.complete(true)) {
                decision.complete(RoutingDecision.unplaced(reason, ""));
            }
            return;
        }
        intent = intent.refinedBy(request, served, router);
        if (request.previousResponseId() != null) {
            // Most of its prompt is history that only the worker has.
            placeByLoad(Reason.LOAD);
        } else {
            placeByPrompt(request, bytes);
        }
    }

    private void placeUnreadable(ByteBuffer bytes, Reason why) {
        intent = intent.inPool(Objects.requireNonNullElse(router.fleet().poolFor(ModelField.in(bytes)), intent.pool()));
        placeByLoad(why);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // every outcome ends in a placement
    private void placeByPrompt(ParsedRequest request, ByteBuffer bytes) {
        Pool pool = intent.pool();
        Offers offers = new Offers(
                router, request, bytes, pool, pool.eligible(router.scheduler().nanoTime()));
        Consumer<ByteBuffer> finish = whole -> handOn(
                intent,
                offers.make(this::isOutOfTime),
                choice -> router.selfCheck().sample(choice, request.api(), whole));
        CompletableFuture<?> workerTokens = offers.askWorkersForTokens();
        if (workerTokens.isDone()) {
            finish.accept(bytes);
        } else {
            read.thenRun(offers::abandon);
            workerTokens.whenComplete((ignored, failure) -> offload(finish));
        }
    }

    private boolean isOutOfTime() {
        return read.isDone() || router.scheduler().nanoTime() - caller.arrivalNanos() >= allowedNanos;
    }

    private void placeByLoad(Reason why) {
        Intent known = intent;
        Ticket ticket = Ticket.blank(why, bodyBytes);
        List<Offer> offers = known
                .lane(router.fleet())
                .workers(router.scheduler().nanoTime())
                .stream()
                .map(worker -> new Offer(worker, worker.mode(), ticket))
                .toList();
        handOn(known, offers, choice -> null);
    }

    private void handOn(Intent known, List<Offer> offers, Application.Sampler sampler) {
        if (!read.complete(true)) {
            return;
        }
        try {
            new Application(router, known, caller, sampler).submit(offers);
        } catch (RuntimeException e) {
            FaultLog.report(LOG, "Placing failed; the request is passed on unsteered", e);
            decision.complete(
                    RoutingDecision.unplaced(Reason.INTERNAL_ERROR, known.pool().model()));
        }
    }
}
