package io.warmpath.router;

import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.ModelWorkers;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerSnapshot;
import io.warmpath.flowcontrol.FirstTokenGoal;
import io.warmpath.flowcontrol.FlowController;
import io.warmpath.flowcontrol.QueuedRequest;
import io.warmpath.hashing.PromptBlocks;
import io.warmpath.hashing.PromptBlocksByGroup;
import io.warmpath.log.FaultLog;
import io.warmpath.picker.AffinityKey;
import io.warmpath.picker.PickOptions;
import io.warmpath.picker.PickResult;
import io.warmpath.picker.Picks;
import io.warmpath.picker.PrefixMatches;
import io.warmpath.picker.WorkerPicker;
import io.warmpath.policy.RoutingPolicy;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.reservation.Reservations;
import io.warmpath.router.RequestContext.State;
import io.warmpath.selfcheck.Sample;
import io.warmpath.selfcheck.SelfCheck;
import io.warmpath.sessions.SessionTracker;
import io.warmpath.sessions.Turn;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The last stages of the {@link RequestPipeline}: picking and reserving a worker, and answering. Thread-safe. */
record PlacementStages(
        Fleet fleet,
        WorkerPicker picker,
        Reservations reservations,
        SessionTracker sessions,
        SelfCheck selfCheck,
        TimeSource time) {
    private static final Logger LOG = LoggerFactory.getLogger(PlacementStages.class);

    void pickAndReserve(RequestContext request, FlowController.Grant grant) {
        request.grant = grant;
        try {
            // Caches change while a request waits.
            PrefixMatches matches = grant.queued()
                    ? new PrefixMatches(grant.workers(), request.blocks, fleet)
                    : Objects.requireNonNull(request.matches);
            WorkerSnapshot prefillers = request.prefillers(fleet, time.nanoTime());
            PickOptions options = options(request, grant);
            Picks picks = picker.pick(
                    matches,
                    prefillers.isEmpty() ? null : new PrefixMatches(prefillers, request.blocks, fleet),
                    options);
            request.options = options;
            request.picks = picks;
            Turn turn = request.turn;
            if (turn != null && picks != null) {
                sessions.placed(turn, picks.decode().worker(), picks.decode().blocks());
                if (turn.name != null && request.settings().admission().admitsSessions()) {
                    reservations.listener().share(new ReplicaEvent.SessionNamed(turn.name, turn.anchor));
                }
                sessions.expectsHit(
                        turn, picks.decode().worker(), picks.computing().cachedTokens());
            }
        } catch (RuntimeException e) {
            FaultLog.report(LOG, "Picking a worker failed", e);
        }
    }

    private static PickOptions options(RequestContext request, FlowController.Grant grant) {
        RoutingSettings settings = request.settings();
        RoutingPolicy policy = request.config.policyOf(request.served);
        return new PickOptions(
                policy,
                Objects.requireNonNullElse(request.config.prefillPolicy(), policy),
                AffinityKey.of(
                        request.served.model(),
                        request.session,
                        settings.affinity().loadedAdapters() ? request.served.adapter() : null),
                grant.isFree().and(worker -> worker.role() == Role.PREFILL || request.hasRoom.test(worker)),
                settings.steering().fallbacks(),
                grant.goal(),
                settings.steering().prefill(),
                request.explainOnly);
    }

    private Reservations.Exchange exchange(RequestContext request) {
        String model = request.served.model();
        PromptBlocksByGroup blocks = request.blocks;
        PickOptions options = Objects.requireNonNull(request.options).admitted();
        return new Reservations.Exchange(options.prefill(), failed -> {
            ModelWorkers current = fleet.workersFor(model);
            List<Worker> others = current == null
                    ? List.of()
                    : current.eligiblePrefillers(time.nanoTime()).stream()
                            .filter(worker ->
                                    !worker.id().address().equals(failed.id().address()))
                            .toList();
            return others.isEmpty()
                    ? null
                    : picker.pickPrefiller(
                            new PrefixMatches(new WorkerSnapshot(others, time.nanoTime()), blocks, fleet), options);
        });
    }

    State answer(RequestContext request) {
        RoutingDecision decision = decisionFor(request);
        if (!request.decision.complete(decision) && decision.placement() != null) {
            decision.placement().close(); // the caller has cancelled
        }
        return State.DONE;
    }

    private RoutingDecision decisionFor(RequestContext request) {
        ModelWorkers served = request.served;
        QueuedRequest entry = request.queueEntry;
        Duration waited = request.waited();
        Picks picks = request.picks;
        FlowController.Grant grant = request.grant;
        if (picks == null || grant == null) {
            Rejection rejection = entry == null ? null : entry.rejection();
            Reason why = rejection != null
                    ? Reason.REJECTED
                    : Objects.requireNonNullElse(request.whyUnplaced, Reason.INTERNAL_ERROR);
            return RoutingDecision.unplaced(why, served.model(), served.baseModel(), waited, rejection);
        }
        PickResult decode = picks.decode();
        PickResult prefill = picks.prefill();
        Placement placement = request.explainOnly
                ? null
                : reservations.open(
                        served.baseModel(),
                        request.expected,
                        picks,
                        exchange(request),
                        sample(request, decode, grant),
                        request.settings().steering().shadow() ? request.matches : null,
                        new Progress(request.turn, grant.goal()));
        PickResult computing = picks.computing();
        if (!request.explainOnly) {
            reservations.listener().placed(served, computing);
        }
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
                "",
                request.turn == null ? 0 : request.turn.conversation);
    }

    private Reason reasonFor(RequestContext request, PickResult pick) {
        if (pick.worker() == request.responseOwner) {
            return Reason.STORED_RESPONSE;
        }
        return pick.worker().health(time.nanoTime()) == Health.HEALTHY ? pick.reason() : Reason.STALE_VIEW;
    }

    private @Nullable Sample sample(RequestContext request, PickResult pick, FlowController.Grant grant) {
        FirstTokenGoal goal = grant.goal();
        boolean waited = grant.queued() || request.heldEntry != null;
        Sample sample = waited || request.candidates == null
                ? null
                : selfCheck.sample(
                        pick,
                        request.settings().selfCheck(),
                        request.format,
                        request.authenticated ? request.body : null);
        // Queues and predictions rest on the workers' speed, which therefore has to be fresh.
        boolean transfers = !request.served.prefillers().isEmpty() || pick.prefixSource() != null;
        return sample == null && (waited || goal != null || transfers) && request.expected.streams()
                ? selfCheck.timing(pick.worker(), goal != null && goal.needsTiming())
                : sample;
    }

    /** Passes on what becomes of a placed request. It must not refer to the request, which would keep its prompt's hashes. */
    private final class Progress implements Reservations.Watcher {
        private final @Nullable Turn turn;
        private final @Nullable FirstTokenGoal goal;

        Progress(@Nullable Turn turn, @Nullable FirstTokenGoal goal) {
            this.turn = turn;
            this.goal = goal;
        }

        @Override
        public void movedTo(Worker worker, PromptBlocks prompt) {
            if (turn != null) {
                sessions.placed(turn, worker, prompt);
            }
        }

        @Override
        public void firstToken() {
            if (goal != null) {
                goal.observed(time.nanoTime());
            }
        }

        @Override
        public void ended(boolean accepted) {
            if (turn != null) {
                sessions.ended(turn, accepted);
            }
        }
    }
}
