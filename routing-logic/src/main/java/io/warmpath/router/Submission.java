package io.warmpath.router;

import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.log.FaultLog;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.RequestFormat;
import io.warmpath.prompt.UnreadableRequestException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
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
    private final CompletableFuture<RoutingDecision> decision = new CompletableFuture<>();
    private final Caller caller;

    /** Done once the request is handed on, answered or cancelled. */
    private final CompletableFuture<Boolean> read = new CompletableFuture<>();

    /** Dropped once read, so that neither a queued task nor a waiting request holds bytes. */
    private volatile @Nullable ByteBuffer body;

    private volatile Intent intent;

    Submission(RouterParts router, RouteRequest request, boolean onlyAsks) {
        this.router = router;
        this.path = request.path();
        this.body = request.body();
        this.bodyBytes = request.body().remaining();
        this.whyUnread = request.whyUnread();
        this.allowedNanos = router.settings().deadline().toNanos();
        this.caller = new Caller(
                decision, request.onWait(), router.scheduler().nanoTime(), Duration.ZERO, bodyBytes, onlyAsks);
        this.intent = new Intent(
                router.fleet().everyone(),
                router.responses().ownerOf(StoredResponses.idIn(path)),
                request.session(),
                request.subset(),
                new Intent.Expectation(false, RequestFormat.forPath(path) == RequestFormat.RESPONSES, false),
                request.hints());
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the clean-up cannot fail
    CompletableFuture<RoutingDecision> start() {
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

    CompletableFuture<RoutingDecision> startKnown(int[] tokens) {
        intent = intent.expecting(new Intent.Expectation(true, false, false));
        Roster roster = intent.roster(router);
        Map<Group, PromptBlocks> tickets = new LinkedHashMap<>(2);
        for (Group group : roster.groups()) {
            int blockSize = roster.membersOf(group).findFirst().orElseThrow().blockSize();
            tickets.put(group, PromptBlocks.ofPlainTokens(router.fleet().keys(), tokens, blockSize));
        }
        handOn(intent, roster, Tickets.of(tickets), router.selfCheck()::sample);
        return decision;
    }

    private void offload(Consumer<ByteBuffer> step) {
        try {
            router.heavyWork().execute(LightTask.ifSmall(bodyBytes, () -> run(step)));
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
        RequestFormat format = RequestFormat.forPath(path);
        if (format == null) {
            placeUnreadable(bytes, Reason.UNKNOWN_PATH);
            return;
        }
        ParsedRequest request;
        try {
            request = ParsedRequest.parse(
                    format, bytes.array(), bytes.arrayOffset() + bytes.position(), bodyBytes, router.conversations());
        } catch (UnreadableRequestException e) {
            placeUnreadable(bytes, Ticketing.reasonFor(e));
            return;
        }
        intent = intent.refinedBy(request, router);
        ModelWorkers served = router.fleet().poolFor(request.model());
        if (isVacant(request.model(), served)) {
            return;
        }
        if (served == null) {
            // With no worker at all, our discovery is as likely to be wrong as the client.
            boolean unknown = router.fleet().knowsEveryModel()
                    && !router.fleet().everyone().workers().isEmpty();
            if (read.complete(true)) {
                decision.complete(RoutingDecision.unplaced(unknown ? Reason.UNKNOWN_MODEL : Reason.STALE_VIEW));
            }
            return;
        }
        intent = intent.inPool(served);
        if (request.previousResponseId() != null) {
            // Most of its prompt is history that only the worker has.
            placeByLoad(Reason.LOAD);
        } else {
            placeByPrompt(request, bytes);
        }
    }

    /** Returns whether the request was handed to the vacancies. */
    private boolean isVacant(@Nullable String model, @Nullable ModelWorkers served) {
        if (model == null || !Vacancies.concern(router, model, served)) {
            return false;
        }
        if (read.complete(true)) {
            router.vacancies().take(router, model, intent, caller);
        }
        return true;
    }

    private void placeUnreadable(ByteBuffer bytes, Reason why) {
        String model = ModelField.in(bytes);
        ModelWorkers served = router.fleet().poolFor(model);
        if (!isVacant(model, served)) {
            intent = intent.inPool(Objects.requireNonNullElse(served, intent.pool()));
            placeByLoad(why);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // every outcome ends in a placement
    private void placeByPrompt(ParsedRequest request, ByteBuffer bytes) {
        Roster roster = intent.roster(router);
        TicketOrder order =
                new TicketOrder(router, request, bytes, intent.pool(), List.of(roster, intent.prefillers(router)));
        Consumer<ByteBuffer> finish = whole -> handOn(
                intent,
                roster,
                order.make(this::isOutOfTime),
                choice -> router.selfCheck().sample(choice, request.format(), whole));
        CompletableFuture<?> workerTokens = order.askWorkersForTokens();
        if (workerTokens.isDone()) {
            finish.accept(bytes);
        } else {
            read.thenRun(order::abandon);
            workerTokens.whenComplete((ignored, failure) -> offload(finish));
        }
    }

    private boolean isOutOfTime() {
        return read.isDone() || router.scheduler().nanoTime() - caller.arrivalNanos() >= allowedNanos;
    }

    private void placeByLoad(Reason why) {
        Intent known = intent;
        handOn(known, known.roster(router), Tickets.blank(why, bodyBytes), Application.Sampler.NONE);
    }

    private void handOn(Intent known, Roster roster, Tickets tickets, Application.Sampler sampler) {
        if (read.complete(true)) {
            new Application(router, known, caller, tickets, sampler).submit(roster);
        }
    }
}
