package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Health;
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
 * One request on its way to a decision. The work, the deadline and the caller's cancellation race to complete the
 * future; a reservation made by a loser is closed at once.
 */
final class Submission {
    private static final Logger LOG = LoggerFactory.getLogger(Submission.class);

    private interface Sampler {
        @Nullable
        Sample sample(Placer.Choice choice);
    }

    private final RouterParts router;
    private final String path;
    private final int bodyBytes;
    private final @Nullable Reason whyUnread;
    private final long allowedNanos;
    private final long deadlineNanos;
    private final CompletableFuture<Decision> decision = new CompletableFuture<>();

    /** Dropped with the decision, so that a task still queued holds no bytes. */
    private volatile @Nullable ByteBuffer body;

    // Narrowed as the request is understood, and used as they stand if time runs out.
    private volatile Pool pool;
    private volatile @Nullable Worker owner;
    private volatile @Nullable String session;
    private volatile Reservation.Expectation expected;

    Submission(RouterParts router, RouteRequest request) {
        this.router = router;
        this.path = request.path();
        this.body = request.body();
        this.bodyBytes = request.body().remaining();
        this.whyUnread = request.whyUnread();
        this.session = request.session();
        this.allowedNanos = router.settings().deadline().toNanos();
        this.deadlineNanos = router.scheduler().nanoTime() + allowedNanos;
        this.pool = router.fleet().everyone();
        this.owner = router.responses().ownerOf(StoredResponses.idIn(path));
        this.expected = new Reservation.Expectation(false, Api.forPath(path) == Api.RESPONSES);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the clean-up cannot fail
    CompletableFuture<Decision> start() {
        if (whyUnread != null || bodyBytes == 0) {
            placeByLoad(whyUnread != null ? whyUnread : Reason.NO_BODY);
            return decision;
        }
        // Tokenizing stops by itself at the deadline. This catches a full pool, and steps that cannot stop.
        Runnable cancelTimer = router.scheduler().schedule(allowedNanos * 3 / 2, () -> placeByLoad(Reason.DEADLINE));
        decision.whenComplete((result, cancellation) -> {
            body = null;
            cancelTimer.run();
        });
        offload(this::read);
        return decision;
    }

    CompletableFuture<Decision> startKnown(int[] tokens) {
        expected = new Reservation.Expectation(true, false);
        Map<Integer, Ticket> byBlockSize = new HashMap<>();
        List<Offer> offers = new ArrayList<>();
        for (Worker worker : pool.eligible(router.scheduler().nanoTime())) {
            Ticket ticket = byBlockSize.computeIfAbsent(
                    worker.blockSize(),
                    size -> Ticket.ofPlainTokens(router.fleet().keys(), tokens, size));
            offers.add(new Offer(worker, worker.mode(), ticket));
        }
        place(offers, false, router.selfCheck()::sample);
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

    private void read(ByteBuffer bytes) {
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
            decision.complete(RoutingDecision.unplaced(reason, ""));
            return;
        }
        pool = served;
        if (session == null && router.settings().affinity().promptCacheKey()) {
            session = request.promptCacheKey();
        }
        expected = new Reservation.Expectation(request.streams(), request.storesResponse());
        owner = router.responses().ownerOf(request.previousResponseId());
        if (request.previousResponseId() != null) {
            // Most of its prompt is history that only the worker has.
            placeByLoad(Reason.LOAD);
        } else {
            placeByPrompt(request, bytes);
        }
    }

    private void placeUnreadable(ByteBuffer bytes, Reason why) {
        pool = Objects.requireNonNullElse(router.fleet().poolFor(ModelField.in(bytes)), pool);
        placeByLoad(why);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // every outcome ends in a placement
    private void placeByPrompt(ParsedRequest request, ByteBuffer bytes) {
        List<Worker> workers = pool.eligible(router.scheduler().nanoTime());
        Offers offers = new Offers(router, request, bytes, pool, workers);
        Consumer<ByteBuffer> finish = whole -> place(
                offers.make(this::isOutOfTime),
                false,
                choice -> router.selfCheck().sample(choice, request.api(), whole));
        CompletableFuture<?> workerTokens = offers.askWorkersForTokens();
        if (workerTokens.isDone()) {
            finish.accept(bytes);
        } else {
            decision.whenComplete((result, cancellation) -> offers.abandon());
            workerTokens.whenComplete((ignored, failure) -> offload(finish));
        }
    }

    private Preferences.Wish wish() {
        return Preferences.Wish.of(
                pool.model(), session, router.settings().affinity().loadedAdapters() ? pool.adapter() : null);
    }

    private boolean isOutOfTime() {
        return decision.isDone() || router.scheduler().nanoTime() - deadlineNanos >= 0;
    }

    private void placeByLoad(Reason why) {
        long now = router.scheduler().nanoTime();
        Worker keeper = owner;
        boolean pinned = keeper != null && keeper.health(now) != Health.FAILING;
        List<Worker> workers = keeper != null && pinned ? List.of(keeper) : pool.eligible(now);
        Ticket ticket = Ticket.blank(why, bodyBytes);
        List<Offer> offers = workers.stream()
                .map(worker -> new Offer(worker, worker.mode(), ticket))
                .toList();
        place(offers, pinned, choice -> null);
    }

    private void place(List<Offer> offers, boolean pinned, Sampler sampler) {
        if (decision.isDone()) {
            return;
        }
        if (offers.isEmpty()) {
            boolean refuse = pool.allFailing(router.scheduler().nanoTime());
            decision.complete(
                    RoutingDecision.unplaced(refuse ? Reason.NO_HEALTHY_WORKER : Reason.STALE_VIEW, pool.model()));
            return;
        }
        Placer.Choice choice = router.placer().place(pool, offers, wish());
        Reservation reservation = new Reservation(router, pool, choice, expected, sampler.sample(choice));
        Ticket ticket = choice.offer().ticket();
        Reason byEvidence =
                choice.bySession() ? Reason.SESSION : choice.cachedTokens() > 0 ? Reason.PREFIX : Reason.LOAD;
        Decision made = new RoutingDecision(
                pinned ? Reason.STORED_RESPONSE : Objects.requireNonNullElse(ticket.shortfall(), byEvidence),
                ticket.isBlank() ? Mode.NONE : choice.offer().mode(),
                pool.model(),
                ticket.isBlank() ? 0 : ticket.promptTokens(),
                choice.cachedTokens(),
                reservation);
        if (!decision.complete(made)) {
            reservation.close();
        }
    }
}
