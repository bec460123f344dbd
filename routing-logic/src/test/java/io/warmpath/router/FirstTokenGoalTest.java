package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Rejection;
import io.warmpath.api.RouteRequest;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.flowcontrol.QueueMeter;
import io.warmpath.policy.WorkerCandidate;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Workers prefill 10,000 tokens a second, and a step takes 30 ms. */
class FirstTokenGoalTest {
    private static final Duration GOAL = Duration.ofSeconds(1);
    private static final AdmissionSettings WITH_GOAL = AdmissionSettings.OFF.withFirstTokenGoal(GOAL);

    private Queues queues = new Queues(1, WITH_GOAL);

    private static QueueHints priority(int priority) {
        return new QueueHints(null, null, null, priority, null);
    }

    private static Rejection rejection(CompletableFuture<Decision> decision) {
        return decision.isDone() ? decision.join().rejection() : null;
    }

    private void passMillis(int millis) {
        for (int i = 0; i < millis; i++) {
            queues.bench.pass(Duration.ofMillis(1));
        }
    }

    @Test
    void aPromptThatCannotBeOnTimeIsRefusedAtOnceUnlessItIsCached() {
        queues.occupy();
        int[] prompt = queues.prompt(12_000);
        assertThat(rejection(queues.submit(prompt, QueueHints.NONE)))
                .extracting("kind", "limit")
                .containsExactly(Rejection.Limit.FIRST_TOKEN_MS, 1000L);
        assertThat(rejection(queues.submit(prompt, QueueHints.NONE)).current()).isBetween(1200L, 1300L);

        queues.submit(Arrays.copyOf(prompt, 6000), QueueHints.NONE)
                .join()
                .placement()
                .responded(200);
        passMillis(700);

        assertThat(queues.submit(prompt, QueueHints.NONE).getNow(null).outcome())
                .isEqualTo(Decision.Outcome.ROUTE);
    }

    @Test
    void anIdleWorkerIsTriedNowAndThenInCaseItIsFasterThanWeThink() {
        assertThat(rejection(queues.submit(50_000))).isNotNull();
        queues.submit(12_000).join().placement().close();
        assertThat(rejection(queues.submit(12_000))).isNotNull();

        queues.passSeconds(10);
        assertThat(queues.submit(12_000).join().placement()).isNotNull();
    }

    @Test
    void workersThatOnceStalledGetTheirRequestsBack() {
        queues = new Queues(2, WITH_GOAL);
        for (int i = 0; i < 20; i++) {
            Placement stalled = queues.bench
                    .router
                    .submit(RouteRequest.ofTokens(queues.prompt(700)), new AdmissionHints(null, Duration.ofMinutes(1)))
                    .join()
                    .placement();
            stalled.responded(200);
            queues.passSeconds(5);
            stalled.firstOutput();
            stalled.close();
        }

        assertThat(queues.bench.fleet.workers())
                .allMatch(worker ->
                        worker.load().snapshot(queues.bench.time.nanoTime()).secondsPerToken() * 1000 > 1);
        List<Boolean> accepted = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            Placement placement = queues.submit(700).join().placement();
            accepted.add(placement != null);
            passMillis(100);
            if (placement != null) {
                placement.responded(200);
                if (placement.wantsResponseWatched()) {
                    placement.firstOutput();
                }
                placement.close();
            }
        }

        assertThat(accepted).containsOnly(true);
    }

    @Test
    void underOverloadTheLowestPriorityIsRefusedMostlyAtOnceAndTheWorkerStaysBusy() {
        Map<Integer, List<CompletableFuture<Decision>>> byPriority =
                Map.of(-1, new ArrayList<>(), 0, new ArrayList<>());
        // Each takes 100 ms, so twice as many arrive as can be served, and a third of them matter more.
        for (int i = 0; i < 600; i++) {
            int priority = i % 3 == 0 ? 0 : -1;
            byPriority.get(priority).add(queues.submit(queues.prompt(700), priority(priority)));
            passMillis(50);
        }
        passMillis(1000);

        assertThat(byPriority.get(0)).allMatch(decision -> decision.join().placement() != null);
        List<Decision> low =
                byPriority.get(-1).stream().map(CompletableFuture::join).toList();
        assertThat(low)
                .filteredOn(decision -> decision.placement() != null)
                .hasSizeBetween(100, 115)
                .allMatch(decision -> decision.waited().toMillis() < 700);
        assertThat(low)
                .filteredOn(decision ->
                        decision.rejection() != null && decision.waited().isZero())
                .hasSizeGreaterThan(200);
    }

    @Test
    void aRequestWaitsForKvSpaceButNotPastItsGoal() {
        queues = new Queues(0, WITH_GOAL);
        queues.bench.add(
                1,
                new WorkerProfile(
                        Engines.VLLM, List.of("m"), Set.of(), new TokenSource.Given(), Bench.BLOCK, 2000, false));
        Placement running = queues.submit(1500).join().placement();

        CompletableFuture<Decision> late = queues.submit(1000);
        passMillis(800);
        assertThat(late).isNotDone();
        CompletableFuture<Decision> next = queues.submit(1000);
        passMillis(50);
        assertThat(rejection(late).kind()).isEqualTo(Rejection.Limit.FIRST_TOKEN_MS);

        queues.end(running);
        assertThat(next.getNow(null).placement()).isNotNull();
    }

    @Test
    void aRequestWaitsForASeatInABatchThatScrapesHaveShownToBeFull() {
        Placement running = queues.occupy();
        queues.occupy();
        passMillis(100);
        Worker worker = queues.bench.fleet.workers().get(0);
        WorkerCandidate.Load load = worker.load().snapshot(queues.bench.time.nanoTime());
        worker.batchLimit().scraped(2, 5, 0.1, load);
        assertThat(worker.batchLimit().requests()).isEqualTo(Integer.MAX_VALUE);
        worker.batchLimit().scraped(2, 5, 0.1, load);

        CompletableFuture<Decision> next = queues.submit(100);
        assertThat(next).isNotDone();
        queues.end(running);
        assertThat(next.getNow(null).placement()).isNotNull();
    }

    @Test
    void theGoalOverrulesThePolicyAndTheSession() {
        queues = new Queues(2, AdmissionSettings.OFF, PolicyName.ROUND_ROBIN);
        Function<Duration, Decision> inSession = goal -> queues.bench
                .router
                .submit(RouteRequest.ofTokens(queues.prompt(20_000)).inSession("s"), new AdmissionHints(null, goal))
                .getNow(null);
        int[] prompt = queues.prompt(20_000);
        Placement holder = queues.submit(prompt, QueueHints.NONE).join().placement();
        holder.responded(200);
        queues.passSeconds(3);

        for (int i = 0; i < 2; i++) {
            Decision cached = queues.bench
                    .router
                    .submit(RouteRequest.ofTokens(prompt), new AdmissionHints(null, GOAL))
                    .join();
            assertThat(cached.placement().address()).isEqualTo(holder.address());
        }
        String sessionWorker = inSession.apply(null).placement().address();
        assertThat(inSession.apply(Duration.ofSeconds(3)).placement().address()).isNotEqualTo(sessionWorker);
        assertThat(queues.bench.activeRequests()).isEqualTo(5);
    }

    @Test
    void aRequestsGoalWinsOverItsClassesWhichWinsOverTheGeneralOne() {
        PolicyClass slow = new PolicyClass(
                "slow",
                1,
                PolicyClass.Order.EDF,
                PolicyClass.Thresholds.NONE,
                PolicyClass.Limits.NONE,
                null,
                Duration.ofSeconds(2));
        queues = new Queues(
                1,
                Queues.settings(Queues.flat(PolicyClass.unlimited("plain", 1, null), slow))
                        .withFirstTokenGoal(GOAL));
        RouteRequest huge = RouteRequest.ofTokens(queues.prompt(200_000));
        RouteRequest inSlow = huge.queuedBy(Queues.inClass("slow"), longest -> {});

        assertThat(List.of(
                        queues.bench.router.submit(huge),
                        queues.bench.router.submit(inSlow),
                        queues.bench.router.submit(inSlow, new AdmissionHints(null, Duration.ofSeconds(3)))))
                .extracting(decision -> rejection(decision).limit())
                .containsExactly(1000L, 2000L, 3000L);
    }

    @Test
    void aRequestThatIsNotUnderstoodHasNoGoal() {
        assertThat(queues.bench
                        .route("/v1/audio/transcriptions", "x".repeat(1_000_000))
                        .outcome())
                .isEqualTo(Decision.Outcome.ROUTE);
    }

    @Test
    void aConversationWaitsForRoomOnlyUntilItsGoal() {
        Agents agents = new Agents(Agents.ADMITTING);
        agents.crowd();

        CompletableFuture<Decision> held = agents.bench.router.submit(
                RouteRequest.ofTokens(agents.agent().prompt), new AdmissionHints(null, Duration.ofSeconds(20)));
        agents.pass(19.9);
        assertThat(held).isNotDone();
        agents.pass(0.1);
        assertThat(rejection(held).kind()).isEqualTo(Rejection.Limit.FIRST_TOKEN_MS);
    }

    @Test
    void thePredictionIsReportedBesideTheFirstToken() {
        List<Long> millis = new ArrayList<>();
        Bench bench =
                new Bench(RoutingSettings.of(PolicyName.WARMPATH, WITH_GOAL), (model, policyClass) -> new QueueMeter() {
                    @Override
                    public void firstToken(long predictedNanos, long observedNanos, long goalNanos) {
                        LongStream.of(predictedNanos, observedNanos, goalNanos)
                                .forEach(nanos -> millis.add(Math.round(nanos / 1e6)));
                    }
                });
        bench.add(1, Bench.profile(Mode.TOKENS));

        Placement placement =
                bench.router.submit(RouteRequest.ofTokens(new int[700])).join().placement();
        placement.responded(200);
        bench.pass(Duration.ofMillis(150));
        placement.firstOutput();

        assertThat(millis).containsExactly(100L, 150L, 1000L);
    }
}
