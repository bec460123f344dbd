package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSelector;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.flowcontrol.QueuedRequest;
import io.warmpath.flowcontrol.ScaleFromZeroQueue;
import io.warmpath.hashing.PromptBlocksByGroup;
import io.warmpath.hashing.PromptHasher;
import io.warmpath.log.FaultLog;
import io.warmpath.prompt.ModelField;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.reservation.Reservations;
import io.warmpath.reservation.ResponseOwners;
import io.warmpath.router.RequestContext.State;
import io.warmpath.time.TimeSource;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a request through its stages; {@link #runStage} lists them, and those that read the prompt are here. Thread-safe.
 * What follows the answer, report and release, is in {@link Reservations}. docs/contribute/architecture.md shows the threads and the locks.
 */
record RequestPipeline(
        Fleet fleet,
        ReadingExecutor executor,
        RecentConversations conversations,
        ResponseOwners responseOwners,
        ScaleFromZeroQueue scaleFromZero,
        PromptHasher hasher,
        AdmissionStages admission,
        PlacementStages placement,
        TimeSource time) {
    private static final Logger LOG = LoggerFactory.getLogger(RequestPipeline.class);

    @SuppressWarnings("FutureReturnValueIgnored") // the clean-up cannot fail
    CompletableFuture<Decision> submit(
            RouteRequest given, AdmissionHints hints, RoutingConfig config, boolean explainOnly) {
        RequestContext request =
                new RequestContext(given, hints, config, explainOnly, fleet.anyModel(), time.nanoTime());
        if (request.bodyBytes == 0) {
            enter(request, State.FINDING_WORKERS);
            return request.decision;
        }
        request.decision.whenComplete((made, cancellation) -> request.interrupt(State.DONE, null));
        // Tokenizing stops by itself at the deadline. The timer catches a full executor, and steps that cannot stop.
        request.cancelDeadline =
                time.schedule(config.settings().deadline().toNanos() * 3 / 2, () -> hurry(request, Reason.DEADLINE));
        offload(request, State.EDITING);
        return request.decision;
    }

    /** The stages, in order. Each returns the next state, or null if the request has to wait or has been answered. */
    private @Nullable State runStage(RequestContext request, State state) {
        return switch (state) {
            case EDITING -> edit(request);
            case PARSING -> parse(request);
            case FINDING_WORKERS -> findWorkers(request);
            case FINDING_RESPONSE -> findResponse(request);
            case FETCHING_TOKENS -> fetchWorkerTokens(request);
            case HASHING -> hash(request);
            case ADMITTING -> admission.admitSession(request, () -> enter(request, State.ENTERING_CLASS));
            // Flow control calls back under its lock, now or when the request's turn comes.
            case ENTERING_CLASS ->
                admission.enterClass(
                        request,
                        grant -> placement.pickAndReserve(request, grant),
                        () -> enter(request, State.ANSWERING));
            case ANSWERING -> placement.answer(request);
            case NEW, AWAITING_WORKER, HELD, QUEUED, DONE -> null;
        };
    }

    /** Runs stages for as long as this thread has the request. Whatever ends a wait comes back in here. */
    private void run(RequestContext request, State first) {
        for (State state = first; state != null; ) {
            State next = null;
            try {
                next = runStage(request, state);
            } catch (Exception | StackOverflowError | LinkageError e) {
                // A fault of ours costs a request its cache hit, or at worst its steering, but never its answer.
                FaultLog.report(LOG, "Routing failed", e);
                if (state.compareTo(State.FINDING_WORKERS) < 0) {
                    request.hurried = Reason.INTERNAL_ERROR;
                    next = state == State.EDITING ? State.PARSING : scanForModel(request, Reason.INTERNAL_ERROR);
                } else if (state.compareTo(State.ADMITTING) < 0) {
                    placeByLoad(request, Reason.INTERNAL_ERROR);
                } else {
                    request.decision.complete(RoutingDecision.unplaced(Reason.INTERNAL_ERROR));
                }
            }
            state = next != null && request.advanceTo(next) ? next : null;
        }
        request.dropUnneeded();
    }

    private void enter(RequestContext request, State state) {
        if (request.advanceTo(state)) {
            run(request, state);
        }
    }

    private void offload(RequestContext request, State state) {
        try {
            executor.execute(request.bodyBytes, () -> enter(request, state));
        } catch (RejectedExecutionException e) {
            hurry(request, Reason.OVERLOADED);
        }
    }

    /**
     * Gives up on the prompt, but not on the edit or the model: a request must not go out without its salt, or to another
     * model's worker. Both take one pass over the body, so this thread does them if no other has begun to.
     */
    private void hurry(RequestContext request, Reason why) {
        request.hurried = why;
        if (request.advanceTo(State.EDITING)) {
            run(request, State.EDITING);
        } else if (request.isPast(State.FINDING_WORKERS)) {
            placeByLoad(request, why);
        }
    }

    private void placeByLoad(RequestContext request, Reason why) {
        if (request.interrupt(State.ADMITTING, why)) {
            run(request, State.ADMITTING);
        }
    }

    private State edit(RequestContext request) {
        UnaryOperator<ByteBuffer> edit = request.edit;
        ByteBuffer body = request.body;
        if (edit != null && body != null) {
            request.body = edit.apply(body);
        }
        return State.PARSING;
    }

    private State parse(RequestContext request) {
        ByteBuffer body = request.body;
        Reason hurried = request.hurried;
        if (body == null || hurried != null) {
            return scanForModel(request, hurried);
        } else if (ModelField.isCompressed(body)) {
            return scanForModel(request, Reason.COMPRESSED);
        } else if (request.format == null) {
            return scanForModel(request, Reason.UNKNOWN_PATH);
        }
        try {
            ParsedRequest parsed = ParsedRequest.parse(
                    request.format,
                    body.array(),
                    body.arrayOffset() + body.position(),
                    body.remaining(),
                    conversations);
            request.parsed(parsed);
            request.requestedModel = parsed.model() != null ? parsed.model() : request.requestedModel;
            return State.FINDING_WORKERS;
        } catch (UnreadableRequestException e) {
            return scanForModel(request, e.reason());
        }
    }

    /** For a body that is not read as a prompt, so that it still reaches a worker of its model. */
    private static State scanForModel(RequestContext request, @Nullable Reason whyUnhashed) {
        ByteBuffer body = request.body;
        String model = body == null ? null : ModelField.nameIn(body);
        request.requestedModel = model != null ? model : request.requestedModel;
        request.whyUnhashed = whyUnhashed;
        return State.FINDING_WORKERS;
    }

    private @Nullable State findWorkers(RequestContext request) {
        String model = request.requestedModel;
        ModelWorkers served = fleet.workersFor(model);
        Duration wait = scaleFromZero.waitFor(model, served, request.settings().steering());
        if (model != null && wait != null) {
            awaitFirstWorker(request, model, wait);
            return null;
        }
        Reason why = request.whyUnhashed;
        boolean unlisted = false;
        if (served == null && why != null && fleet.isUniform()) {
            served = fleet.anyModel(); // we have not understood the request, and any worker can give the right answer
        } else if (served == null) {
            served = fleet.workersForUnlisted();
            unlisted = true;
            why = fleet.knowsEveryModel() ? Reason.UNLISTED_MODEL : Reason.STALE_VIEW;
        }
        if (served == null) {
            // With no worker at all, our discovery is as likely to be wrong as the client.
            if (request.interrupt(State.DONE, null)) {
                request.decision.complete(
                        fleet.workers().isEmpty()
                                ? RoutingDecision.unplaced(Reason.STALE_VIEW)
                                : RoutingDecision.ofUnknownModel(Objects.requireNonNull(model)));
            }
            return null;
        }
        String responseId = request.responseId;
        Worker owner = responseId == null ? null : responseOwners.ownerOf(responseId);
        request.found(served, unlisted, owner);
        if (why == null && responseId == null) {
            request.hashedFor = List.of(
                    request.selector(fleet).select(time.nanoTime()), request.prefillers(fleet, time.nanoTime()));
            return State.FETCHING_TOKENS;
        }
        // Most of the prompt that follows a stored response is history, which only the worker has.
        request.hashed(
                PromptBlocksByGroup.unhashed(Objects.requireNonNullElse(why, Reason.LOAD), request.bodyBytes), null);
        return responseId != null && owner == null && request.authenticated && served.servers() > 1
                ? State.FINDING_RESPONSE
                : State.ADMITTING;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // a search does not fail
    private @Nullable State findResponse(RequestContext request) {
        String id = Objects.requireNonNull(request.responseId);
        responseOwners
                .search(id, request.selector(fleet).select(time.nanoTime()))
                .thenRun(() -> {
                    request.found(request.served, request.modelIsUnlisted, responseOwners.ownerOf(id));
                    enter(request, State.ADMITTING);
                });
        return null;
    }

    /** The request keeps no prompt, since the worker that it waits for will have an empty cache. */
    private void awaitFirstWorker(RequestContext request, String model, Duration wait) {
        if (!request.interrupt(State.AWAITING_WORKER, Reason.AWAITED_WORKER)) {
            return;
        }
        QueueHints tenantOnly = new QueueHints(null, null, request.hints.tenant(), null, null);
        QueuedRequest entry = new QueuedRequest(
                new WorkerSelector(fleet, model, null, null, true),
                tenantOnly,
                0,
                request.queuedBytes(),
                request.arrivalNanos,
                grant -> {},
                () -> firstWorkerAwaited(request, model));
        request.queueEntry = entry;
        Duration longest = wait.isZero() || request.explainOnly ? null : scaleFromZero.hold(model, wait, entry);
        if (longest == null) {
            refuseForLackOfWorker(request, model);
            return;
        }
        // The proxy's timer can be extended only once, so this allows for the later queues as well.
        request.waitsIn(
                scaleFromZero.queues,
                entry,
                longest.plus(request.settings().admission().longestWaitInAll()));
    }

    private void firstWorkerAwaited(RequestContext request, String model) {
        QueuedRequest entry = Objects.requireNonNull(request.queueEntry);
        request.queueEntry = null;
        request.waitedForWorker = entry.waited();
        ModelWorkers served = fleet.workersFor(model);
        if (served == null || entry.rejection() != null) {
            refuseForLackOfWorker(request, model);
        } else {
            request.arrivalNanos = entry.arrivalNanos + entry.waited().toNanos();
            request.forgetPrompt(served, Reason.AWAITED_WORKER);
            enter(request, State.ADMITTING);
        }
    }

    private void refuseForLackOfWorker(RequestContext request, String model) {
        if (!request.explainOnly) {
            scaleFromZero.refused(model);
        }
        request.advanceTo(State.DONE);
        request.decision.complete(
                RoutingDecision.unplaced(Reason.NO_HEALTHY_WORKER, model, model, request.waitedForWorker, null));
    }

    /** Only for models whose prompts we cannot tokenize ourselves. */
    @SuppressWarnings("FutureReturnValueIgnored") // every outcome ends in a placement
    private @Nullable State fetchWorkerTokens(RequestContext request) {
        ByteBuffer body = request.body;
        ParsedRequest parsed = request.parsed;
        Reason hurried = request.hurried;
        if (hurried != null) {
            placeByLoad(request, hurried);
            return null;
        } else if (parsed == null || body == null) {
            return State.HASHING;
        } else if (!request.authenticated && PromptHasher.needsWorkerTokens(request.hashedFor)) {
            placeByLoad(request, Reason.UNAUTHENTICATED);
            return null;
        }
        request.workerTokens.putAll(hasher.fetchWorkerTokens(request.hashedFor, parsed, body));
        CompletableFuture<?> all =
                CompletableFuture.allOf(request.workerTokens.values().toArray(CompletableFuture[]::new));
        if (all.isDone()) {
            return State.HASHING;
        }
        all.whenComplete((ignored, failure) -> offload(request, State.HASHING));
        return null;
    }

    private State hash(RequestContext request) {
        int[] tokens = request.tokens;
        ParsedRequest parsed = request.parsed;
        List<WorkerSnapshot> workers = request.hashedFor;
        long deadline = request.arrivalNanos + request.settings().deadline().toNanos();
        if (tokens != null) {
            request.hashed(hasher.hashTokens(tokens, request.served, workers), workers.get(0));
        } else if (parsed != null) {
            BooleanSupplier outOfTime = () -> !request.isReading() || time.nanoTime() - deadline >= 0;
            request.hashed(
                    hasher.hashBody(parsed, request.served, workers, request.workerTokens, outOfTime), workers.get(0));
        }
        return State.ADMITTING;
    }
}
