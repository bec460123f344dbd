package io.warmpath.router;

import static io.warmpath.router.Bench.chat;
import static io.warmpath.router.Bench.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.engine.Disaggregation;
import io.warmpath.engine.EngineAdapter;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.OutlierDetector.Failure;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.index.events.StoredBlocks;
import io.warmpath.index.events.Tier;
import io.warmpath.reservation.SplitPlacement;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SplitFleetTest {
    private static final Disaggregation DECODE_ONLY = new Disaggregation(Disaggregation.Mode.DECODE_ONLY, 0, 1, false);
    private static final PrefillSettings ALWAYS = PrefillSettings.DIRECT.withRemoteTokens(OptionalInt.of(1));

    private Bench bench;
    private List<Worker> decoders;
    private List<Worker> prefillers;
    private int lastToken;

    private void start(
            PrefillSettings prefill, AdmissionSettings admission, EngineAdapter engine, int decoding, int prefilling) {
        bench = new Bench(RoutingSettings.of(PolicyName.WARMPATH, admission).withPrefill(prefill));
        WorkerProfile profile =
                new WorkerProfile(engine, List.of("m"), Set.of(), new TokenSource.Local(Bench.REAL), 16, 1 << 20, true);
        decoders = bench.add(decoding, profile);
        prefillers = IntStream.range(0, prefilling)
                .mapToObj(i -> bench.add(WorkerId.of("10.0.1." + i + ":8000"), Role.PREFILL, profile))
                .toList();
    }

    private void start(PrefillSettings prefill, int decoding, int prefilling) {
        start(prefill, AdmissionSettings.OFF, Engines.VLLM, decoding, prefilling);
    }

    private int[] prompt(int tokens) {
        int[] ids = new int[tokens];
        Arrays.fill(ids, ++lastToken);
        return ids;
    }

    private CompletableFuture<Decision> submit(int[] prompt) {
        return bench.router.submit(RouteRequest.ofTokens(prompt));
    }

    private SplitPlacement place(int tokens) {
        return (SplitPlacement) submit(prompt(tokens)).getNow(null).placement();
    }

    private void keepBusy(Worker worker, int requests, int tokensEach) {
        IntStream.range(0, requests).forEach(i -> worker.load().book(tokensEach, 0, 0, false, bench.time.nanoTime()));
    }

    private double queuedTokens(Worker worker) {
        return worker.load().snapshot(bench.time.nanoTime()).queuedTokens();
    }

    @Test
    void byCostAPromptGoesAwayOnlyIfThatSparesOthersMoreThanItCosts() {
        start(PrefillSettings.DIRECT, 1, 1);
        try (SplitPlacement onIdleFleet = place(4000)) {
            assertThat(onIdleFleet.prefillWorker()).isNull();
        }

        keepBusy(decoders.get(0), 20, 0);
        bench.pass(Duration.ofSeconds(1));
        try (SplitPlacement tiny = place(8);
                SplitPlacement longer = place(4000)) {
            assertThat(tiny.prefillWorker()).isNull();
            assertThat(longer.prefillWorker()).isSameAs(prefillers.get(0));
        }

        keepBusy(prefillers.get(0), 20, 20_000);
        assertThat(place(4000).prefillWorker()).isNull();
    }

    @Test
    void aSlowLinkIsLearnedAndLaterTriedAgain() {
        start(PrefillSettings.DIRECT, 1, 1);
        keepBusy(decoders.get(0), 4, 0);
        int sentAway = 0;
        for (int i = 0; i < 12; i++) {
            bench.pass(Duration.ofSeconds(1));
            try (SplitPlacement placement = place(2000)) {
                boolean remote = placement.prefillWorker() != null;
                sentAway += remote ? 1 : 0;
                bench.pass(Duration.ofMillis(230));
                placement.prefillEnded();
                placement.responded(200);
                bench.pass(Duration.ofSeconds(remote ? 3 : 0));
                placement.firstOutput();
            }
        }
        assertThat(sentAway).isBetween(2, 6);

        bench.pass(Duration.ofMinutes(10));
        assertThat(place(2000).prefillWorker()).isNotNull();
    }

    @Test
    void aFailedPrefillIsTriedOnceElsewhereAndThenLeftToTheDecodeWorker() {
        start(ALWAYS, 1, 3);
        SplitPlacement placement = place(4000);
        Worker first = placement.prefillWorker();

        placement.prefillFailed(Failure.UNREACHABLE, true);
        assertThat(placement.prefillWorker()).isNotNull().isNotSameAs(first);
        assertThat(first.load().activeRequests()).isZero();
        assertThat(first.outlierDetector().failures(Failure.UNREACHABLE)).isOne();
        assertThat(queuedTokens(decoders.get(0))).isZero();

        placement.prefillFailed(Failure.ERROR_STATUS, true);
        assertThat(placement.prefillWorker()).isNull();
        assertThat(placement.prefillAddress()).isNull();
        assertThat(queuedTokens(decoders.get(0))).isEqualTo(4000);
        assertThat(bench.activeRequests()).isOne();
        placement.close();
        assertThat(bench.activeRequests()).isZero();
    }

    @Test
    void theOnlyPrefillWorkerIsPassedOverWhileItIsEjected() {
        start(ALWAYS, 1, 1);
        for (int i = 0; i < 3; i++) {
            try (SplitPlacement placement = place(1000)) {
                placement.prefillFailed(Failure.ERROR_STATUS, true);
            }
        }

        assertThat(place(1000).prefillWorker()).isNull();
        bench.pass(Duration.ofSeconds(11));
        assertThat(place(1000).prefillWorker()).isNotNull();
    }

    @Test
    void patienceFollowsTheMeasuredSpeedAndGrowsAfterAPrefillWasGivenUp() {
        start(ALWAYS, 1, 1);
        SplitPlacement unmeasured = place(1000);
        assertThat(unmeasured.prefillPatience()).isEqualTo(ALWAYS.timeout());
        bench.pass(Duration.ofMillis(130));
        unmeasured.prefillEnded();

        SplitPlacement late = place(1000);
        Duration first = late.prefillPatience();
        assertThat(first).isBetween(Duration.ofMillis(1600), Duration.ofMillis(1700));
        bench.pass(late.prefillPatience());
        late.prefillFailed(Failure.STALL, true);

        assertThat(place(1000).prefillPatience())
                .isGreaterThan(first.multipliedBy(3).dividedBy(2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onSglangEveryRequestGetsAPrefillWorkerAndItsDecodeWorkerByLoad(boolean direct) {
        start(direct ? PrefillSettings.DIRECT : PrefillSettings.SIDECAR, AdmissionSettings.OFF, Engines.SGLANG, 2, 2);
        decoders.forEach(worker -> worker.reportDisaggregation(DECODE_ONLY));
        String system = words(1, 3000);

        Decision first = bench.route(chat(system, "Hello"));
        first.placement().responded(200);
        Decision next = bench.route(chat(system, "Hello", "Hi", words(2, 100)));
        Decision unread = bench.router
                .submit(RouteRequest.unread(Bench.CHAT, Reason.OVER_BUDGET).forModel("m"))
                .join();

        assertThat(List.of(first, next, unread, bench.route(chat("Be brief.", "Hello"))))
                .allMatch(decision -> decision.placement().prefillAddress() != null);
        assertThat(next.placement().prefillAddress())
                .isEqualTo(first.placement().prefillAddress());
        assertThat(next.placement().address()).isNotEqualTo(first.placement().address());
        assertThat(bench.route("/v1/embeddings", "{\"model\":\"m\",\"input\":\"a\"}")
                        .placement()
                        .prefillAddress())
                .isNull();

        prefillers.forEach(worker -> worker.reportHealth(Health.FAILING, bench.time.nanoTime()));
        assertThat(bench.route(chat(system, "Hello")).reason()).isEqualTo(Reason.NO_HEALTHY_WORKER);
    }

    @Test
    void anSglangThatIsNotSplitGetsNoPrefillWorker() {
        start(ALWAYS, AdmissionSettings.OFF, Engines.SGLANG, 1, 1);
        decoders.get(0).reportDisaggregation(new Disaggregation(Disaggregation.Mode.PREFILL_AND_DECODE, 0, 1, true));

        assertThat(place(4000).prefillWorker()).isNull();
    }

    @Test
    void eachRoleMayHaveItsOwnPolicy() {
        PolicySettings inTurn = PolicySettings.defaultsOf(PolicyName.ROUND_ROBIN);
        start(new PrefillSettings(true, OptionalInt.of(1), inTurn, Duration.ofSeconds(30), 0), 3, 3);
        int[] prompt = prompt(4001);

        List<SplitPlacement> placements = IntStream.range(0, 3)
                .mapToObj(i -> (SplitPlacement) submit(prompt).join().placement())
                .toList();

        assertThat(placements).map(SplitPlacement::prefillWorker).doesNotHaveDuplicates();
        assertThat(placements)
                .map(SplitPlacement::address)
                .containsOnly(placements.get(0).address());
    }

    private static AdmissionSettings holdingOver(int queuedTokens) {
        PolicyClass.Thresholds busy =
                new PolicyClass.Thresholds(queuedTokens, PolicyClass.Thresholds.UNSET, PolicyClass.Thresholds.UNSET);
        return Queues.settings(Queues.flat(Queues.rules("only", busy, PolicyClass.Limits.NONE)));
    }

    @Test
    void aClassWaitsForSaturatedPrefillWorkersOnlyIfItsRequestNeedsOne() {
        start(PrefillSettings.SIDECAR, holdingOver(2000), Engines.VLLM, 1, 1);
        place(10_000);

        CompletableFuture<Decision> needsOne = submit(prompt(1000));
        assertThat(needsOne).isNotDone();
        assertThat(submit(prompt(100))).isDone();
        IntStream.range(0, 10).forEach(i -> bench.pass(Duration.ofMillis(100)));
        assertThat(needsOne.getNow(null).placement().prefillAddress()).isNotNull();

        start(PrefillSettings.DIRECT, holdingOver(2000), Engines.VLLM, 1, 1);
        keepBusy(decoders.get(0), 50, 0);
        keepBusy(prefillers.get(0), 1, 3000);
        assertThat(place(1000).prefillWorker()).isNull();
    }

    @Test
    void aGoalCountsThePrefillWorkersQueueAndCache() {
        AdmissionSettings goal = AdmissionSettings.OFF.withFirstTokenGoal(Duration.ofMillis(800));
        start(PrefillSettings.DIRECT, goal, Engines.SGLANG, 1, 1);
        decoders.get(0).reportDisaggregation(DECODE_ONLY);
        int[] cached = prompt(40_000);
        prefillers
                .get(0)
                .blocks()
                .store(StoredBlocks.onGpu(LongStream.rangeClosed(1, 2500).toArray(), null, cached, 16));

        assertThat(submit(cached).getNow(null).placement()).isNotNull();
        assertThat(submit(prompt(40_000)).getNow(null).reason()).isEqualTo(Reason.REJECTED);

        keepBusy(prefillers.get(0), 1, 50_000);
        CompletableFuture<Decision> behindThem = submit(prompt(100));
        bench.pass(Duration.ofSeconds(1));
        assertThat(behindThem.getNow(null).reason()).isEqualTo(Reason.REJECTED);
    }

    @Test
    void eachRolesLoadIsReported() {
        start(ALWAYS, 2, 1);
        place(9700);

        assertThat(RoleLoad.of(bench.fleet, bench.time.nanoTime()))
                .map(load -> load.role() + " " + load.requests() + " " + Math.round(load.queuedSeconds()))
                .containsExactly("DECODE 1 0", "PREFILL 1 1");
    }

    @ParameterizedTest
    @ValueSource(ints = {64, 8000})
    void aPrefixInAPeersCpuMemoryIsPulledIfThatIsQuicker(int tokens) {
        start(new PrefillSettings(false, OptionalInt.of(512), null, Duration.ofSeconds(30), 5710), 2, 0);
        Worker holder = decoders.get(0);
        int[] prompt = prompt(tokens + 1);
        StoredBlocks onGpu = StoredBlocks.onGpu(
                LongStream.rangeClosed(1, tokens / 16).toArray(), null, Arrays.copyOf(prompt, tokens), 16);
        holder.blocks().store(onGpu);
        holder.blocks()
                .store(new StoredBlocks(onGpu.engineHashes(), null, onGpu.tokens(), 16, Tier.CPU, 0, null, null, null));
        keepBusy(holder, 50, 10_000);

        Decision decision = submit(prompt).join();

        assertThat(bench.workerOf(decision)).isSameAs(decoders.get(1));
        assertThat(((SplitPlacement) decision.placement()).prefixSource()).isSameAs(tokens > 64 ? holder : null);
        assertThat(queuedTokens(decoders.get(1))).isEqualTo(tokens > 64 ? 1 : 65);
    }
}
