package io.warmpath.simulation.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.simulation.trace.Trace;
import io.warmpath.simulation.trace.TraceFile;
import io.warmpath.simulation.trace.TraceRequest;
import io.warmpath.testing.Assets;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class ReplayTest {
    private static Outcome run(Scenario scenario, PolicyName policy) {
        return Replay.runBesidePooledCache(scenario, policy, () -> {});
    }

    /** Three conversations that take turns, a second apart, each turn adding a block to eight. */
    private static ListedWorkload conversations() {
        ListedWorkload workload = new ListedWorkload();
        for (int i = 0; i < 24; i++) {
            long first = i % 3 * 1000L;
            workload.at(i * 1000L, 3, LongStream.range(first, first + 8 + i / 3).toArray());
        }
        return workload;
    }

    @Test
    void timesAreTheEnginesOwn() {
        Outcome outcome = run(new ListedWorkload().at(0, 11, 1, 2, 3, 4).on("1"), PolicyName.WARMPATH);

        // 4 ms and 43 µs a token, then ten steps with 5 of 8,000 blocks in use.
        assertThat(outcome.firstToken().mean()).isCloseTo(15.008, within(1e-6));
        assertThat(outcome.perToken().mean()).isCloseTo(6.035, within(1e-3));
        assertThat(outcome.total().mean()).isCloseTo(75.358, within(1e-2));
    }

    @Test
    void aCacheAwarePolicyGetsThePooledHitsAndRoundRobinDoesNot() {
        Scenario scenario = conversations().on("2");
        Outcome aware = run(scenario, PolicyName.CACHE_AWARE);
        Outcome blind = run(scenario, PolicyName.ROUND_ROBIN);

        // The measured turns have 10 to 15 blocks, 75 in all. Each misses one block, or two on alternate workers.
        assertThat(aware.total().count()).isEqualTo(18);
        assertThat(aware.cachedShare())
                .isEqualTo(69 / 75.0)
                .isEqualTo(aware.pooledShare())
                .isEqualTo(blind.pooledShare());
        assertThat(blind.cachedShare()).isEqualTo(63 / 75.0);
        assertThat(blind.firstToken().mean()).isGreaterThan(aware.firstToken().mean());
        assertThat(blind.requestsByWorker()).containsExactly(9L, 9L);
        assertThat(blind.sentPerSecond()).isEqualTo(1);
    }

    @Test
    void aWorkerGetsNothingBeforeItJoins() {
        Outcome outcome = run(conversations().on("1,join=20", "1", "1,join=100"), PolicyName.ROUND_ROBIN);

        assertThat(outcome.requestsByWorker()).containsExactly(2L, 16L, 0L);
        assertThat(outcome.imbalance()).isEqualTo(16 / 6.0);
    }

    @Test
    void aCrashBreaksOpenRequestsAndTheWorkerComesBackEmpty() {
        ListedWorkload workload = new ListedWorkload();
        IntStream.range(0, 8).forEach(second -> workload.at(second * 1000L + 900, 40, 1, 2, 3));

        Goal anyAnswer = new Goal(60_000, 60_000);
        Outcome outcome = run(workload.on("1,crash=4,down=1").withGoals(List.of(anyAnswer)), PolicyName.WARMPATH);

        // That sent at 3.9 s is broken, and the next is refused. Of the four others, the first after the restart
        // misses.
        assertThat(outcome.failed()).isEqualTo(2);
        assertThat(outcome.cachedShare()).isEqualTo(3 * 2 / 12.0);
        assertThat(outcome.shareWithin(anyAnswer)).isEqualTo(4 / 6.0);
    }

    @Test
    void aWorkerThatAnswersWithErrorsIsEjectedThoughItLooksIdle() {
        ListedWorkload workload = new ListedWorkload();
        IntStream.range(0, 800).forEach(i -> workload.at(i * 100L, 400, i));

        assertThat(run(workload.on("3", "1,errors=100"), PolicyName.WARMPATH).failed())
                .isBetween(1L, 10L);
    }

    @Test
    void theRouterSendsATurnToTheWorkerThatOffloadedItsPrefix() {
        ListedWorkload workload = new ListedWorkload();
        for (int i = 0; i < 200; i++) {
            long first = i % 7 * 1000L;
            workload.at(i * 1000L, 1, LongStream.range(first, first + 50).toArray());
        }

        assertThat(run(workload.on("2,cache=3300"), PolicyName.WARMPATH).cachedShare())
                .isLessThan(0.2);
        assertThat(run(workload.on("2,cache=3300,offload=16000"), PolicyName.WARMPATH)
                        .cachedShare())
                .isEqualTo(49 / 50.0);
    }

    @Test
    void aRequestThatNoCacheHoldsIsCountedAndFreesItsFollowers() {
        ListedWorkload workload = new ListedWorkload().at(0, 1, 1, 2, 3).add(List.of(0L), 0, 1, 1);
        Outcome outcome = run(workload.on("1,cache=128"), PolicyName.WARMPATH);

        assertThat(outcome.tooLong()).isEqualTo(1);
        assertThat(outcome.total().count()).isEqualTo(1);
    }

    @Test
    void anOverloadedReplayStopsAndMissesAnyGoal() {
        ListedWorkload workload = new ListedWorkload();
        IntStream.range(0, 3 * Replay.MAX_OPEN_PER_WORKER).forEach(i -> workload.at(0, 1, i));
        Outcome outcome = run(workload.on("1"), PolicyName.WARMPATH);

        assertThat(outcome.overloaded()).isTrue();
        assertThat(outcome.meetsGoal()).isFalse();
        assertThat(workload.read).isLessThan(2 * Replay.MAX_OPEN_PER_WORKER);
    }

    @ParameterizedTest
    @FieldSource("io.warmpath.settings.PolicyName#BUILT_IN")
    void aSeedFixesTheOutcome(PolicyName policy) {
        ListedWorkload workload = new ListedWorkload();
        Random random = new Random(1);
        for (int i = 0; i < 400; i++) {
            long first = random.nextInt(30) * 100L;
            workload.at(
                    i * 20L,
                    1 + random.nextInt(40),
                    LongStream.range(first, first + 1 + random.nextInt(30)).toArray());
        }
        Scenario scenario = workload.on("3,cache=8000", "1,cache=4000,prefill=9000");

        assertThat(run(scenario, policy)).usingRecursiveComparison().isEqualTo(run(scenario, policy));
    }

    @Test
    void anEndlessPooledCacheFindsThePublishedReuseOfAPublicTrace() {
        TraceFile file = new TraceFile(Assets.shared("fixtures/traces/synthetic_trace.jsonl.gz"));
        PooledCache cache = new PooledCache(WorkerGroup.parse("1,cache=50000000"));
        long prompt = 0;
        long cached = 0;
        try (Trace trace = file.open(1)) {
            for (TraceRequest request = trace.next(); request != null; request = trace.next()) {
                prompt += request.prompt().tokens();
                cached += cache.serve(request);
            }
        }

        assertThat(file.requests()).isEqualTo(3993);
        // A little under, since an engine reuses only whole blocks.
        assertThat((double) cached / (double) prompt).isBetween(0.648, 0.6512);
    }

    @Test
    void aSplitRequestIsPrefilledThenFetchedAndFallsBackOnItsDecodeWorker() {
        Function<String, Outcome> withPrefiller = keys -> run(
                new ListedWorkload()
                        .at(0, 11, 1, 2, 3, 4)
                        .on("1,transfer=25500", "1,role=prefill" + keys)
                        .prefilling(PrefillSettings.DIRECT.withRemoteTokens(OptionalInt.of(1))),
                PolicyName.WARMPATH);

        Outcome split = withPrefiller.apply("");
        // 15 ms of prefill, 10 ms and 255 tokens over the link, and a pass for the last token.
        assertThat(split.firstToken().mean()).isCloseTo(15.008 + 10 + 10 + 4.043, within(1e-3));
        assertThat(split.requestsByWorker()).containsExactly(1L, 1L);
        assertThat(split.cachedShare()).isZero();

        Outcome alone = withPrefiller.apply(",errors=100");
        assertThat(alone.firstToken().mean()).isCloseTo(15.008, within(1e-6));
        assertThat(alone.remotePrefillShare()).isZero();
    }
}
