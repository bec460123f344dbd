package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSelector;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.flowcontrol.FlowController;
import io.warmpath.flowcontrol.QueuedRequest;
import io.warmpath.flowcontrol.ScaleFromZeroQueue;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.hashing.PromptBlocksByGroup;
import io.warmpath.hashing.PromptHasher;
import io.warmpath.log.FaultLog;
import io.warmpath.picker.AffinityKey;
import io.warmpath.picker.PickOptions;
import io.warmpath.picker.PickResult;
import io.warmpath.picker.PrefixMatches;
import io.warmpath.picker.WorkerPicker;
import io.warmpath.prompt.ModelField;
import io.warmpath.prompt.ParsedRequest;
import io.warmpath.prompt.RecentConversations;
import io.warmpath.prompt.UnreadableRequestException;
import io.warmpath.reservation.Reservations;
import io.warmpath.reservation.ResponseOwners;
import io.warmpath.router.RequestContext.State;
import io.warmpath.selfcheck.Sample;
import io.warmpath.selfcheck.SelfCheck;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.TimeSource;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes a request through its stages; {@link #runStage} lists them. Thread-safe. What follows the answer, report and release,
 * is in {@link Reservations}. docs/architecture.md shows the threads and the locks.
 */
record RequestPipeline(
        Fleet fleet,
        ReadingExecutor executor,
        RecentConversations conversations,
        ResponseOwners responseOwners,
        ScaleFromZeroQueue scaleFromZero,
        PromptHasher hasher,
        FlowController flowControl,
        WorkerPicker picker,
        Reservations reservations,
        SelfCheck selfCheck,
        TimeSource time) {
    private static final Logger LOG = LoggerFactory.getLogger(RequestPipeline.class);

    @SuppressWarnings("FutureReturnValueIgnored") // the clean-up cannot fail
    CompletableFuture<Decision> submit(RouteRequest given, RoutingConfig config, boolean explainOnly) {
        RequestContext request = new RequestContext(given, config, explainOnly, fleet.anyModel(), time.nanoTime());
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
            // Flow control calls back under its lock, now or when the request's turn comes.
            case ADMITTING -> admit(request, grant -> pickAndReserve(request, grant));
            case ANSWERING -> answer(request);
            case NEW, AWAITING_WORKER, QUEUED, DONE -> null;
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
            request.hashedFor = List.of(selector(request).select(time.nanoTime()), prefillers(request));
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
        responseOwners.search(id, selector(request).select(time.nanoTime())).thenRun(() -> {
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
                new WorkerSelector(fleet, model, null, null, 0, true),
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
        // The proxy's timer can be extended only once, so this allows for a policy class's queue as well.
        AdmissionSettings classes = request.settings().admission();
        waits(request, scaleFromZero.queues, entry, classes.isOn() ? longest.plus(classes.longestWait()) : longest);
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

    private @Nullable State admit(RequestContext request, Consumer<FlowController.Grant> pickAndReserve) {
        WorkerSelector selector = selector(request);
        WorkerSnapshot hashedFor = request.candidates;
        WorkerSnapshot workers = hashedFor != null ? hashedFor : selector.select(time.nanoTime());
        PromptBlocks prompt = workers.isEmpty()
                ? request.blocks.otherwise()
                : request.blocks.forGroup(workers.groups().get(0));
        int context = request.served.contextFor(prompt.mostTokens() + request.outputTokens);
        if (context > 0) {
            WorkerSelector longEnough = selector.withContext(context);
            WorkerSnapshot fitting = longEnough.select(time.nanoTime());
            // Our 503 can be retried, and a worker's 400 cannot. An estimate is no ground for either.
            if (!fitting.isEmpty() || prompt.isExact()) {
                selector = longEnough;
                workers = fitting;
            }
        }
        if (workers.isEmpty()) {
            // Passed on unsteered, the request could leave its subset or its model.
            boolean refuse = request.subset != null || !request.served.workers().isEmpty();
            request.whyUnplaced = refuse ? Reason.NO_HEALTHY_WORKER : Reason.STALE_VIEW;
            return State.ANSWERING;
        }
        PrefixMatches matches = new PrefixMatches(workers, request.blocks, fleet);
        request.matches = matches;
        FlowController.Scope scope = queuesOf(request, prompt);
        if (scope == null) {
            pickAndReserve.accept(new FlowController.Grant(workers, worker -> true, "", false));
            return State.ANSWERING;
        }
        if (scope.profile().refuses(request.hints.assignedClass() == null ? request.hints.policyClass() : null)) {
            request.whyUnplaced = Reason.UNKNOWN_CLASS;
            return State.ANSWERING;
        }
        // A body that was left unread would pile up in the transport, where nothing counts it, so it may not wait.
        boolean unread = request.bodyBytes == 0 && prompt.degradedReason() != null;
        QueuedRequest entry = new QueuedRequest(
                selector,
                request.hints,
                prompt.promptTokens(),
                unread ? Long.MAX_VALUE : request.queuedBytes(),
                request.arrivalNanos,
                pickAndReserve,
                () -> enter(request, State.ANSWERING));
        request.queueEntry = entry;
        Duration longest = flowControl.admit(scope, entry, workers, () -> picker.mostCachedTokens(matches));
        if (longest == null) {
            return State.ANSWERING;
        }
        request.matches = null;
        request.advanceTo(State.QUEUED);
        waits(request, flowControl, entry, longest);
        return null;
    }

    /**
     * Null if the request never waits. One without a body, such as a cancellation, needs no prefill. An adapter, or another
     * name for a model, shares the model's queues unless it has classes of its own.
     */
    private FlowController.@Nullable Scope queuesOf(RequestContext request, PromptBlocks prompt) {
        AdmissionSettings settings = request.settings().admission();
        if (!settings.isOn()
                || prompt.degradedReason() == Reason.NO_BODY
                || prompt.degradedReason() == Reason.UNSUPPORTED_BODY_MODE
                || request.explainOnly
                || request.settings().steering().shadow()) {
            return null;
        }
        String model = request.served.nameIn(settings.profileByModel());
        ClassProfile profile = settings.profileOf(model);
        int servers = Objects.requireNonNullElse(fleet.workersFor(model), request.served)
                .servers();
        return profile == null ? null : new FlowController.Scope(model, profile, servers);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // withdrawing cannot fail
    private static void waits(RequestContext request, FlowController queues, QueuedRequest entry, Duration longest) {
        request.decision.whenComplete((made, cancellation) -> {
            if (cancellation != null && queues.withdraw(entry)) {
                request.advanceTo(State.DONE);
            }
        });
        request.onWait.accept(longest);
    }

    /** The decode worker first, then a prefill worker if enough of the prompt is uncached. Each is picked by its own cache and load. */
    private void pickAndReserve(RequestContext request, FlowController.Grant grant) {
        RoutingSettings settings = request.settings();
        request.grant = grant;
        try {
            // Caches change while a request waits.
            PrefixMatches matches = grant.queued()
                    ? new PrefixMatches(grant.workers(), request.blocks, fleet)
                    : Objects.requireNonNull(request.matches);
            WorkerSnapshot prefillers = prefillers(request);
            PickOptions options = new PickOptions(
                    request.config.policyOf(request.served),
                    AffinityKey.of(
                            request.served.model(),
                            request.session,
                            settings.affinity().loadedAdapters() ? request.served.adapter() : null),
                    grant.isFree(),
                    settings.steering().fallbacks(),
                    prefillers.isEmpty()
                            ? Double.POSITIVE_INFINITY
                            : settings.steering().remotePrefillTokens(),
                    request.explainOnly);
            PickResult decode = picker.pick(matches, options);
            request.decode = decode;
            if (decode.prefillsElsewhere()) {
                request.prefill =
                        picker.pick(new PrefixMatches(prefillers, request.blocks, fleet), options.forPrefill());
            }
        } catch (RuntimeException e) {
            FaultLog.report(LOG, "Picking a worker failed", e);
        }
    }

    private State answer(RequestContext request) {
        RoutingDecision decision = decisionFor(request);
        if (!request.decision.complete(decision) && decision.placement() != null) {
            decision.placement().close(); // the caller has cancelled
        }
        return State.DONE;
    }

    private RoutingDecision decisionFor(RequestContext request) {
        ModelWorkers served = request.served;
        QueuedRequest entry = request.queueEntry;
        Duration waited = entry == null ? request.waitedForWorker : request.waitedForWorker.plus(entry.waited());
        PickResult decode = request.decode;
        PickResult prefill = request.prefill;
        FlowController.Grant grant = request.grant;
        if (decode == null || grant == null) {
            Rejection rejection = entry == null ? null : entry.rejection();
            Reason why = rejection != null
                    ? Reason.REJECTED
                    : Objects.requireNonNullElse(request.whyUnplaced, Reason.INTERNAL_ERROR);
            return RoutingDecision.unplaced(why, served.model(), served.baseModel(), waited, rejection);
        }
        Placement placement = request.explainOnly
                ? null
                : reservations.open(
                        served.baseModel(),
                        request.expected,
                        decode,
                        prefill,
                        sample(request, decode, grant),
                        request.settings().steering().shadow() ? request.matches : null);
        PickResult computing = prefill != null ? prefill : decode;
        return new RoutingDecision(
                reasonFor(request, computing),
                computing.mode(),
                served.model(),
                served.baseModel(),
                computing.blocks().isUnhashed() ? 0 : computing.blocks().promptTokens(),
                computing.cachedTokens(),
                placement,
                grant.policyClass(),
                waited,
                null,
                prefill == null
                        ? decode.scores()
                        : Stream.concat(decode.scores().stream(), prefill.scores().stream())
                                .toList(),
                "");
    }

    private Reason reasonFor(RequestContext request, PickResult pick) {
        if (pick.worker() == request.responseOwner) {
            return Reason.STORED_RESPONSE;
        }
        return pick.worker().health(time.nanoTime()) == Health.HEALTHY ? pick.reason() : Reason.STALE_VIEW;
    }

    private @Nullable Sample sample(RequestContext request, PickResult pick, FlowController.Grant grant) {
        if (grant.queued()) {
            return request.expected.streams() ? selfCheck.timing(pick.worker()) : null;
        }
        return request.candidates == null
                ? null
                : selfCheck.sample(
                        pick,
                        request.settings().selfCheck(),
                        request.format,
                        request.authenticated ? request.body : null);
    }

    private WorkerSelector selector(RequestContext request) {
        return new WorkerSelector(
                fleet,
                request.modelIsUnlisted ? null : request.served.model(),
                request.subset,
                request.responseOwner,
                0,
                false);
    }

    /** In shadow mode, no worker is asked to prefill. */
    private WorkerSnapshot prefillers(RequestContext request) {
        ModelWorkers served = fleet.workersFor(request.served.model());
        return served == null
                        || !request.expected.decodes()
                        || request.settings().steering().shadow()
                ? WorkerSnapshot.EMPTY
                : served.eligiblePrefillers(time.nanoTime());
    }
}
