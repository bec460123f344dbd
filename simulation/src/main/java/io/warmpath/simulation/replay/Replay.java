package io.warmpath.simulation.replay;

import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import io.warmpath.index.MemoryBudget;
import io.warmpath.reservation.SplitPlacement;
import io.warmpath.router.DefaultRouter;
import io.warmpath.router.RouterBuilder;
import io.warmpath.settings.InvalidSettingException;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.simulation.engine.Sequence;
import io.warmpath.simulation.trace.TraceRequest;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One run of a scenario through the real router, on one thread. The same scenario and policy give the same outcome.
 *
 * <p>The router learns only what it would behind Envoy in buffered mode: a response's headers, which engines send at
 * once, its end, and its first token and usage if it asks for them.
 */
public final class Replay {
    /** Past this the fleet is overloaded, and going on would only fill memory. */
    public static final int MAX_OPEN_PER_WORKER = 1000;

    private final Scenario scenario;
    private final Agenda agenda = new Agenda();
    private final DefaultRouter router;
    private final Clients clients;
    private final Map<String, Integer> slotByAddress = new HashMap<>();
    private final VirtualWorker[] workers;
    private final long longestTokens;
    private final @Nullable PooledCache pooled;
    private final Runnable onRequest;
    private final Outcome outcome;
    private Consumer<Outcome.Answer> onAnswer = answer -> {};
    private long sent;
    private long open;
    private long queued;

    /** Runs {@code onRequest} for each request sent. */
    public static Outcome run(Scenario scenario, PolicyName policy, Runnable onRequest) {
        return new Replay(scenario, policy, null, onRequest).play();
    }

    /** Also measures a pooled cache, which takes longer. */
    public static Outcome runBesidePooledCache(Scenario scenario, PolicyName policy, Runnable onRequest) {
        return new Replay(scenario, policy, new PooledCache(scenario.workers()), onRequest).play();
    }

    /** Passes on each measured request's answer. */
    static Outcome run(Scenario scenario, PolicyName policy, Runnable onRequest, Consumer<Outcome.Answer> onAnswer) {
        Replay replay = new Replay(scenario, policy, null, onRequest);
        replay.onAnswer = onAnswer;
        return replay.play();
    }

    private Replay(Scenario scenario, PolicyName policy, @Nullable PooledCache pooled, Runnable onRequest) {
        List<WorkerSpec> specs = scenario.workers();
        this.scenario = scenario;
        this.pooled = pooled;
        this.onRequest = onRequest;
        this.outcome = new Outcome(scenario.goals(), specs.size());
        this.workers = new VirtualWorker[specs.size()];
        this.longestTokens = specs.stream()
                .mapToLong(spec -> spec.engine().contextTokens())
                .min()
                .orElseThrow();

        SplittableRandom random = new SplittableRandom(scenario.seed());
        this.router = new RouterBuilder()
                .memory(MemoryBudget.UNLIMITED)
                .settings(RoutingSettings.of(policy, scenario.admission()).withPrefill(scenario.prefill()))
                .time(agenda)
                .random(random.split(), random.split())
                .build();
        this.clients = scenario.load() instanceof OfferedLoad.AgentCount count
                ? new Agents(scenario.workload().sessions(scenario.seed()), count.agents(), agenda, this::send)
                : new Arrivals(scenario.workload().open(scenario.load().amount()), agenda, this::send);
        for (int i = 0; i < workers.length; i++) {
            int slot = i;
            String address = "worker-" + slot + ":8000";
            slotByAddress.put(address, slot);
            agenda.at(
                    specs.get(slot).joinsAt().toNanos(),
                    () -> workers[slot] = new VirtualWorker(address, specs.get(slot), agenda, router.fleet(), random));
        }
    }

    private Outcome play() {
        try (clients) {
            clients.start();
            while (sent < scenario.requests() || open > 0) {
                if (open - queued > (long) MAX_OPEN_PER_WORKER * workers.length) {
                    outcome.stoppedAsOverloaded();
                    break;
                }
                agenda.runNext();
            }
        }
        outcome.preempted(Arrays.stream(workers)
                .filter(Objects::nonNull)
                .mapToLong(VirtualWorker::preemptions)
                .sum());
        return outcome;
    }

    private void send(TraceRequest request) {
        if (sent == scenario.requests()) {
            return;
        }
        boolean measured = sent++ >= scenario.warmUpRequests();
        onRequest.run();
        outcome.sent(measured, agenda.nanoTime());
        if (request.prompt().tokens() + request.outputTokens() > longestTokens) {
            outcome.skippedAsTooLong(request, measured);
            clients.ended(request);
            return;
        }

        open++;
        queued++;
        long sentNanos = agenda.nanoTime();
        Duration overhead = scenario.workload().overhead();
        if (overhead.isZero()) {
            route(request, measured, sentNanos);
        } else {
            agenda.after(overhead.toNanos(), () -> route(request, measured, sentNanos));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // its failure is passed on
    private void route(TraceRequest request, boolean measured, long sentNanos) {
        int[] tokens = new TraceTokens(request).copy(0, request.prompt().tokens());
        router.submit(RouteRequest.ofTokens(tokens).queuedBy(request.hints(), longest -> {}))
                .thenAccept(decision -> decided(request, decision, measured, sentNanos))
                .exceptionally(this::fail);
    }

    /** A future would keep it to itself. */
    private @Nullable Void fail(Throwable fault) {
        agenda.after(0, () -> {
            throw fault.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(fault);
        });
        return null;
    }

    private void decided(TraceRequest request, Decision decision, boolean measured, long sentNanos) {
        queued--;
        if (decision.reason() == Reason.UNKNOWN_CLASS) {
            throw new InvalidSettingException("request " + (request.number() + 1)
                    + " of the trace has a policy_class that the policy file does not, so it would get a 400");
        }
        if (decision.reason() == Reason.REJECTED) {
            if (measured) {
                outcome.rejected(decision.policyClass());
            }
            open--;
            clients.ended(request);
            return;
        }
        if (decision.placement() instanceof SplitPlacement placement) {
            new Exchange(request, decision, placement, measured, sentNanos).sendNextLeg();
        } else {
            failed(request, decision, measured);
        }
    }

    /** The slot of the worker that takes the connection, after the fallbacks that Envoy would try; null for none. */
    private @Nullable Integer connect(Placement placement) {
        for (String address : Stream.concat(Stream.of(placement.address()), placement.fallbacks().stream())
                .toList()) {
            int slot = Objects.requireNonNull(slotByAddress.get(address));
            if (!workers[slot].refusesConnections()) {
                placement.servedBy(address);
                return slot;
            }
        }
        return null;
    }

    private void failed(TraceRequest request, Decision decision, boolean measured) {
        if (measured) {
            outcome.requestFailed(request, decision);
        }
        open--;
        clients.ended(request);
    }

    /** One request, from its placement to its last token. */
    private final class Exchange implements VirtualWorker.Client {
        private final TraceRequest request;
        private final SplitPlacement placement;
        private final boolean watched;
        private final boolean measured;
        private final Decision decision;
        private final long sentNanos;
        private int slot;
        private int pooledTokens;
        private long firstTokenNanos;

        /** Empty unless a prefill worker has computed the prompt. */
        private OptionalInt cachedOnPrefiller = OptionalInt.empty();

        Exchange(TraceRequest request, Decision decision, SplitPlacement placement, boolean measured, long sentNanos) {
            this.request = request;
            this.decision = decision;
            this.sentNanos = sentNanos;
            this.placement = placement;
            this.watched = placement.wantsResponseWatched();
            this.measured = measured;
        }

        /** The legs run one after the other, as on vLLM. */
        void sendNextLeg() {
            Worker prefiller = placement.prefillWorker();
            if (prefiller == null) {
                sendDecodeLeg();
                return;
            }
            VirtualWorker worker = workers[
                    Objects.requireNonNull(slotByAddress.get(prefiller.id().address()))];
            if (worker.refusesConnections()) {
                prefillFailed(OutlierDetector.Failure.UNREACHABLE);
            } else if (worker.answersWithError()) {
                prefillFailed(OutlierDetector.Failure.ERROR_STATUS);
            } else {
                worker.submit(request, false, new PrefillLeg());
            }
        }

        private void prefillFailed(OutlierDetector.Failure how) {
            placement.prefillFailed(how, true);
            sendNextLeg();
        }

        private void sendDecodeLeg() {
            Integer connected = connect(placement);
            if (connected == null || workers[connected].answersWithError()) {
                placement.responded(connected == null ? 503 : 500);
                failed(request, decision, measured);
                return;
            }
            slot = connected;
            pooledTokens = pooled == null ? 0 : pooled.serve(request);
            workers[slot].submit(request, cachedOnPrefiller.isPresent(), this);
            placement.responded(200);
        }

        private final class PrefillLeg implements VirtualWorker.Client {
            @Override
            public void onToken(Sequence sequence) {
                cachedOnPrefiller = OptionalInt.of(sequence.cachedTokens());
                if (measured) {
                    outcome.prefilledBy(Objects.requireNonNull(slotByAddress.get(placement.prefillAddress())));
                }
                placement.prefillEnded();
                agenda.after(0, Exchange.this::sendNextLeg);
            }

            @Override
            public void onBroken() {
                prefillFailed(OutlierDetector.Failure.UNREACHABLE);
            }
        }

        @Override
        public void onBroken() {
            placement.failed();
            placement.close();
            failed(request, decision, measured);
        }

        @Override
        public void onToken(Sequence sequence) {
            if (sequence.producedTokens() == 1) {
                firstTokenNanos = agenda.nanoTime() - sentNanos;
                outcome.waited(firstTokenNanos);
                if (watched) {
                    placement.firstOutput();
                }
            }
            if (sequence.finished()) {
                end(sequence.cachedTokens());
            }
        }

        private void end(int cachedTokens) {
            if (watched) {
                placement.usage(OptionalInt.of(request.prompt().tokens()), OptionalInt.of(cachedTokens));
            }
            placement.close();
            outcome.turnEnded();
            if (measured) {
                Outcome.Answer answer = new Outcome.Answer(
                        request,
                        decision,
                        slot,
                        cachedOnPrefiller.orElse(cachedTokens),
                        pooledTokens,
                        firstTokenNanos,
                        agenda.nanoTime() - sentNanos);
                outcome.answered(answer);
                onAnswer.accept(answer);
            }
            open--;
            clients.ended(request);
        }
    }
}
