package io.warmpath.router;

import com.dynatrace.hash4j.hashing.Hashing;
import io.warmpath.api.Reason;
import io.warmpath.engine.Disaggregation;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSelector;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.flowcontrol.FlowController;
import io.warmpath.flowcontrol.QueuedRequest;
import io.warmpath.flowcontrol.SessionQueue;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.picker.PrefixMatches;
import io.warmpath.picker.WorkerPicker;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.reservation.ReservationListener;
import io.warmpath.router.RequestContext.Eligible;
import io.warmpath.router.RequestContext.State;
import io.warmpath.sessions.SessionTracker;
import io.warmpath.sessions.Turn;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The stages of the {@link RequestPipeline} that decide when a request goes: first whether the caches have room for its
 * conversation, and then its policy class. Thread-safe. A stage that makes the request wait returns null, and runs
 * {@code resume} when the wait is over.
 */
record AdmissionStages(
        Fleet fleet,
        SessionTracker sessions,
        SessionQueue sessionQueue,
        FlowController flowControl,
        WorkerPicker picker,
        ReservationListener listener,
        TimeSource time) {
    @Nullable
    State admitSession(RequestContext request, Runnable resume) {
        Eligible eligible = eligibleWorkers(request);
        if (eligible == null) {
            return State.ANSWERING;
        }
        request.eligible = eligible;
        FlowController.Scope scope = queuesOf(request, eligible.prompt());
        if (scope != null
                && scope.profile()
                        .refuses(request.hints.assignedClass() == null ? request.hints.policyClass() : null)) {
            request.whyUnplaced = Reason.UNKNOWN_CLASS;
            return State.ANSWERING;
        }
        Turn turn = request.explainOnly ? null : follow(request, eligible);
        AdmissionSettings settings = request.settings().admission();
        if (turn == null
                || !settings.admitsSessions()
                || request.settings().steering().shadow()) {
            return State.ENTERING_CLASS;
        }
        // The picker must match the prompt afresh, or it would not see the requests that are placed meanwhile.
        IntSupplier cachedTokens =
                () -> picker.mostCachedTokens(new PrefixMatches(eligible.workers(), request.blocks, fleet));
        if (sessions.goesAtOnce(turn, eligible.workers().get(0), cachedTokens)) {
            return State.ENTERING_CLASS;
        }
        QueuedRequest entry = new QueuedRequest(
                        eligible.selector(),
                        request.hints,
                        eligible.prompt().promptTokens(),
                        request.queuedBytes(),
                        request.arrivalNanos,
                        grant -> {
                            if (grant.queued()) {
                                request.hasRoom = grant.workers().stream()
                                        .filter(grant.isFree())
                                        .collect(Collectors.toSet())::contains;
                            }
                            sessions.admitted(turn);
                        },
                        resume)
                .waitingAtMost(request.askedGoal)
                .behind((worker, nowNanos) -> sessions.nanosUntilRoom(turn, worker));
        request.heldEntry = entry;
        Duration longest = sessionQueue.hold(
                request.served.nameIn(settings.profileByModel()), entry, eligible.workers(), cachedTokens);
        if (longest == null) {
            request.heldEntry = null;
            return State.ENTERING_CLASS;
        }
        sessions.held(turn);
        listener.share(new ReplicaEvent.TurnHeld(turn.baseModel(), turn.previousAnchor));
        request.advanceTo(State.HELD);
        // The proxy's timer can be extended only once, so this allows for a policy class's queue as well.
        request.waitsIn(sessionQueue.queues, entry, scope == null ? longest : longest.plus(settings.longestWait()));
        return null;
    }

    /** Null if there are none, and then the request has its reason. */
    private @Nullable Eligible eligibleWorkers(RequestContext request) {
        WorkerSelector selector = request.selector(fleet);
        WorkerSnapshot hashedFor = request.heldEntry == null ? request.candidates : null;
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
            return null;
        } else if (lacksPrefiller(request, workers)) {
            request.whyUnplaced = Reason.NO_HEALTHY_WORKER;
            return null;
        }
        return new Eligible(selector, workers, prompt);
    }

    /** A decode worker's own refusal would be a 400. Behind a sidecar, clients may bring prefill workers that we do not know. */
    private boolean lacksPrefiller(RequestContext request, WorkerSnapshot workers) {
        Worker first = workers.get(0);
        if (!first.needsOtherRole()) {
            return false;
        }
        boolean isSplit = !request.served.prefillers().isEmpty()
                || (request.settings().steering().prefill().direct()
                        && first.disaggregation().mode() == Disaggregation.Mode.DECODE_ONLY);
        return isSplit
                && request.canBeSplitOn(first)
                && request.prefillers(fleet, time.nanoTime()).isEmpty()
                && workers.stream().allMatch(Worker::needsOtherRole);
    }

    /** A tenant cannot name another's session. */
    @SuppressWarnings("FutureReturnValueIgnored") // ending a turn cannot fail
    private @Nullable Turn follow(RequestContext request, Eligible eligible) {
        Long name = request.conversation == null
                ? null
                : Hashing.xxh3_64()
                        .hashStream()
                        .putString(request.served.model())
                        .putString(Objects.requireNonNullElse(request.hints.tenant(), ""))
                        .putString(request.conversation)
                        .getAsLong();
        Turn turn = request.expected.decodes() || request.bodyBytes == 0
                ? sessions.arrived(eligible.workers().get(0), eligible.prompt(), name)
                : null;
        if (turn != null) {
            request.turn = turn;
            request.decision.whenComplete((made, cancellation) -> {
                if (made == null || made.placement() == null) {
                    sessions.ended(turn, false);
                }
            });
        }
        return turn;
    }

    @Nullable
    State enterClass(RequestContext request, Consumer<FlowController.Grant> pickAndReserve, Runnable resume) {
        QueuedRequest held = request.heldEntry;
        // The fleet changes while a request waits.
        Eligible eligible = held == null ? request.eligible : eligibleWorkers(request);
        if (eligible == null) {
            return State.ANSWERING;
        }
        PromptBlocks prompt = eligible.prompt();
        PrefixMatches matches = new PrefixMatches(eligible.workers(), request.blocks, fleet);
        request.matches = matches;
        FlowController.Scope scope = queuesOf(request, prompt);
        if (scope == null) {
            pickAndReserve.accept(new FlowController.Grant(eligible.workers(), worker -> true, "", false, null));
            return State.ANSWERING;
        }
        // A body that was left unread would pile up in the transport, where nothing counts it, so it may not wait.
        boolean unread = request.bodyBytes == 0 && prompt.degradedReason() != null;
        WorkerSnapshot prefillers = request.prefillers(fleet, time.nanoTime());
        QueuedRequest entry = new QueuedRequest(
                !prefillers.isEmpty() && mustPrefillRemotely(request, eligible)
                        ? eligible.selector().withPrefiller()
                        : eligible.selector(),
                request.hints,
                prompt.promptTokens(),
                unread ? Long.MAX_VALUE : request.queuedBytes(),
                request.arrivalNanos + (held == null ? 0 : held.waited().toNanos()),
                pickAndReserve,
                resume);
        if (canHaveGoal(request, prompt)) {
            entry.timedFrom(request.arrivalNanos, request.askedGoal, prefillers);
        }
        request.queueEntry = entry;
        Duration longest = flowControl.admit(
                scope,
                entry,
                eligible.workers(),
                () -> Math.max(
                        picker.mostCachedTokens(matches),
                        prefillers.isEmpty()
                                ? 0
                                : picker.mostCachedTokens(new PrefixMatches(prefillers, request.blocks, fleet))));
        if (longest == null) {
            return State.ANSWERING;
        }
        request.matches = null;
        request.advanceTo(State.QUEUED);
        request.waitsIn(flowControl, entry, longest);
        return null;
    }

    /** By cost, a request does not wait for saturated prefill workers, but leaves its prompt to the decode worker. */
    private boolean mustPrefillRemotely(RequestContext request, Eligible eligible) {
        OptionalInt threshold = request.settings().steering().prefill().remoteTokens();
        return eligible.workers().get(0).needsOtherRole()
                || (threshold.isPresent()
                        && eligible.prompt().promptTokens()
                                        - picker.mostCachedTokens(
                                                new PrefixMatches(eligible.workers(), request.blocks, fleet))
                                >= threshold.getAsInt());
    }

    /**
     * Null if the request never waits in a class. One without a body, such as a cancellation, needs no prefill. An adapter, or another
     * name for a model, shares the model's queues unless it has classes of its own.
     */
    private FlowController.@Nullable Scope queuesOf(RequestContext request, PromptBlocks prompt) {
        AdmissionSettings settings = request.settings().admission();
        boolean hasGoal =
                (request.askedGoal != null || settings.firstTokenGoal() != null) && canHaveGoal(request, prompt);
        if ((!settings.isOn() && !hasGoal)
                || prompt.degradedReason() == Reason.NO_BODY
                || prompt.degradedReason() == Reason.UNSUPPORTED_BODY_MODE
                || request.explainOnly
                || request.settings().steering().shadow()) {
            return null;
        }
        String model = request.served.nameIn(settings.profileByModel());
        ClassProfile profile = settings.profileOf(model);
        if (profile == null && hasGoal) {
            profile = ClassProfile.DEFAULT;
        }
        int servers = Objects.requireNonNullElse(fleet.workersFor(model), request.served)
                .servers();
        return profile == null ? null : new FlowController.Scope(model, profile, servers);
    }

    /** A request that we have not understood may generate nothing, and its size says little about its prefill. */
    private static boolean canHaveGoal(RequestContext request, PromptBlocks prompt) {
        Reason why = prompt.degradedReason();
        boolean hurried =
                (why == Reason.DEADLINE || why == Reason.OVERLOADED) && request.format != null && request.bodyBytes > 0;
        return request.format != RequestFormat.EMBEDDINGS && (!prompt.isUnhashed() || why == Reason.LOAD || hurried);
    }
}
