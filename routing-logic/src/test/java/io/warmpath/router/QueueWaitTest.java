package io.warmpath.router;

import static io.warmpath.router.Queues.inClass;
import static io.warmpath.router.Queues.rules;
import static io.warmpath.settings.PolicyClass.Thresholds.UNSET;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.prompt.render.RequestFormat;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyClass.Limits;
import io.warmpath.settings.PolicyClass.Order;
import io.warmpath.settings.PolicyClass.Thresholds;
import io.warmpath.settings.PolicyName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which class a request gets, when it waits, and what ends the wait. */
class QueueWaitTest {
    private static final PolicyClass OPEN = rules("open", Thresholds.NONE, Limits.NONE);
    private static final PolicyClass SERIAL = rules("serial", Order.FCFS);

    private static Queues byPrefill(double tokens, double batches) {
        return new Queues(1, rules("c", new Thresholds(tokens, batches, UNSET), Limits.NONE));
    }

    @Test
    void aWorkerIsBusyOnlyAboveAThresholdAndFractionsCountInBatches() {
        for (Queues queues : List.of(byPrefill(4096, UNSET), byPrefill(UNSET, 0.5), byPrefill(9000, 0.5))) {
            assertThat(queues.submit(4096)).isDone();
            assertThat(queues.submit(1)).isDone();
            assertThat(queues.submit(1)).isNotDone();
        }
    }

    @Test
    void aRequestWaitsOnlyIfEveryWorkerIsBusyAndAClassWithoutThresholdsNever() {
        Queues queues = new Queues(2, SERIAL, OPEN);

        assertThat(List.of(queues.submit(100), queues.submit(100))).allMatch(CompletableFuture::isDone);
        assertThat(queues.submit(100)).isNotDone();
        assertThat(queues.submit(queues.prompt(100), inClass("open")).join().policyClass())
                .isEqualTo("open");
    }

    @Test
    void aBusyWorkerIsChosenOnlyForALongerHit() {
        Queues queues = new Queues(2, Queues.settings(Queues.flat(SERIAL)), PolicyName.PREFIX_HASH);
        int[] prompt = queues.prompt(1601);
        String busy = queues.submit(prompt, QueueHints.NONE).join().placement().address();

        for (int i = 0; i < 20; i++) {
            try (Placement cold = queues.occupy()) {
                assertThat(cold.address()).isNotEqualTo(busy);
            }
        }
        assertThat(queues.submit(prompt, QueueHints.NONE).join().placement().address())
                .isEqualTo(busy);
    }

    @Test
    void aNewRequestDoesNotPassItsClassesBacklog() {
        Queues queues = new Queues(1, SERIAL);
        Placement running = queues.occupy();
        CompletableFuture<Decision> earlier = queues.submit(100);

        running.close();
        CompletableFuture<Decision> later = queues.submit(100);
        queues.bench.pass(Duration.ZERO);

        assertThat(earlier).isDone();
        assertThat(later).isNotDone();
    }

    /** A response that is not streamed shows no first token, so its prefill would stay booked to its end. */
    @Test
    void theQueueDrainsAtTheEstimatedEndOfAPrefill() {
        Queues queues = byPrefill(0, UNSET);
        assertThat(queues.submit(10_000)).isDone();
        CompletableFuture<Decision> waiter = queues.submit(100);

        // At the assumed 10,000 tokens a second.
        IntStream.range(0, 999).forEach(i -> queues.bench.pass(Duration.ofMillis(1)));
        assertThat(waiter).isNotDone();
        IntStream.range(0, 3).forEach(i -> queues.bench.pass(Duration.ofMillis(1)));
        assertThat(waiter.getNow(null).waited()).isBetween(Duration.ofMillis(1000), Duration.ofMillis(1002));
    }

    @Test
    void atAThresholdOfZeroAShortTurnGetsItsStepToItself() {
        Queues queues = new Queues(1, rules("c", new Thresholds(0, UNSET, UNSET), Limits.NONE), OPEN);
        assertThat(queues.submit(1000)).isDone();
        assertThat(queues.submit(queues.prompt(10), inClass("open"))).isDone();
        CompletableFuture<Decision> waiter = queues.submit(1000);

        IntStream.range(0, 200).forEach(i -> queues.bench.pass(Duration.ofMillis(1)));

        // The first request takes 130 ms with its step.
        assertThat(waiter.getNow(null).waited()).isBetween(Duration.ofMillis(131), Duration.ofMillis(133));
    }

    /** Draining inside the report would hold up the first token that is being reported. */
    @Test
    void aFirstTokenDrainsTheQueueButNotOnItsOwnThread() {
        Queues queues = byPrefill(0, UNSET);
        Placement running = queues.submit(10_000).join().placement();
        CompletableFuture<Decision> waiter = queues.submit(100);
        queues.bench.pass(Duration.ZERO);

        running.responded(200);
        running.firstOutput();
        assertThat(waiter).isNotDone();
        queues.bench.pass(Duration.ZERO);
        assertThat(waiter).isDone();
    }

    @Test
    void ofTheRequestsThatWaitedOneASecondTimesItsWorker() {
        Queues queues = new Queues(1, SERIAL);
        Placement running = queues.occupy();
        List<Boolean> watched = new ArrayList<>();

        for (int i = 0; i < 4; i++) {
            CompletableFuture<Decision> waiter = queues.submit(100);
            queues.bench.pass(Duration.ofMillis(600));
            queues.end(running);
            running = waiter.getNow(null).placement();
            watched.add(running.wantsResponseWatched());
        }

        assertThat(watched).containsExactly(true, false, true, false);
    }

    @Test
    void aLongRequestStaysLoadHoweverOldItGets() {
        Queues queues = new Queues(1, SERIAL);
        queues.occupy();
        queues.passSeconds(3600);

        assertThat(queues.submit(100)).isNotDone();
    }

    @Test
    void theWorkerIsChosenOnWhatIsCachedWhenTheRequestLeaves() {
        Queues queues = new Queues(2, SERIAL, OPEN);
        List<Placement> running = List.of(queues.occupy(), queues.occupy());
        int[] prompt = queues.prompt(1601);
        CompletableFuture<Decision> waiter = queues.submit(prompt, QueueHints.NONE);
        Placement sibling = queues.submit(prompt, inClass("open")).join().placement();
        sibling.responded(200);
        sibling.close();

        running.forEach(Placement::close);
        queues.bench.pass(Duration.ZERO);

        assertThat(waiter.getNow(null).placement().address()).isEqualTo(sibling.address());
        assertThat(waiter.join().cachedTokens()).isEqualTo(1600);
    }

    @Test
    void waitersOutlastTheLossOfEveryWorkerAndGoToANewOneOfAnyKind() {
        Queues queues = new Queues(1, SERIAL);
        Placement running = queues.occupy();
        CompletableFuture<Decision> waiter = queues.submit(100);
        queues.bench.fleet.workers().get(0).reportHealth(Health.FAILING, queues.bench.time.nanoTime());
        running.close();
        queues.bench.time.advance(Duration.ofSeconds(1));

        assertThat(waiter).isNotDone();
        assertThat(queues.submit(100).join().reason()).isEqualTo(Reason.NO_HEALTHY_WORKER);

        Worker added = queues.bench.add(1, Bench.profile(Mode.TEXT)).get(0);
        queues.bench.time.advance(Duration.ofMillis(100));
        assertThat(queues.bench.workerOf(waiter.getNow(null))).isSameAs(added);
    }

    @Test
    void aFamilyChoosesItsClassByTheTokensThatNoWorkerHolds() {
        PolicyClass warm = rules("warm", Thresholds.NONE, Limits.NONE);
        PolicyClass cold = rules("cold", Thresholds.NONE, Limits.NONE);
        Queues queues = new Queues(
                2,
                Queues.settings(new ClassProfile(
                        List.of(warm, cold, OPEN),
                        Map.of(
                                "chat",
                                new TreeMap<>(Map.of(0L, warm, 2000L, cold)),
                                "open",
                                new TreeMap<>(Map.of(0L, OPEN))),
                        "chat",
                        false)));
        int[] repeated = queues.prompt(2000);

        assertThat(List.of(
                        queues.submit(1999),
                        queues.submit(repeated, inClass("chat")),
                        queues.submit(repeated, inClass("cold")),
                        queues.submit(queues.prompt(5000), inClass("unheard-of")),
                        queues.submit(queues.prompt(5000), inClass("open"))))
                .extracting(decision -> decision.join().policyClass())
                .containsExactly("warm", "cold", "warm", "cold", "open");
    }

    @Test
    void aFlatProfileRefusesOnlyAClientsUnknownClass() {
        Queues queues = new Queues(1, OPEN, SERIAL);
        Function<QueueHints, Decision> route =
                hints -> queues.submit(queues.prompt(1), hints).join();

        assertThat(route.apply(inClass("Serial")).reason()).isEqualTo(Reason.UNKNOWN_CLASS);
        assertThat(route.apply(new QueueHints("open", "serial", null, null, null))
                        .policyClass())
                .isEqualTo("serial");
        assertThat(route.apply(new QueueHints("wrong", "other", null, null, null))
                        .policyClass())
                .isEqualTo("open");
    }

    @Test
    void aModelsOwnProfileAlsoGovernsItsAdaptersAndNoOtherModel() {
        Queues queues = new Queues(
                1, new AdmissionSettings(null, Map.of("m", Queues.flat(SERIAL)), 8192, Queues.LONGEST_WAIT, 1 << 20));
        queues.bench.add(1, Bench.profile("other", new TokenSource.Missing(), false));
        Function<String, CompletableFuture<Decision>> ask = model -> queues.bench.submit(
                RequestFormat.COMPLETIONS.path(),
                "{\"model\":\"" + model + "\",\"prompt\":\"" + "word ".repeat(50) + "\"}");

        assertThat(Stream.of("m", "lora", "other", "other").map(ask))
                .extracting(CompletableFuture::isDone)
                .containsExactly(true, false, true, true);
    }

    @Test
    void aWaiterPinnedToABusyWorkerHoldsUpNoOther() {
        Queues queues = new Queues(2, SERIAL);
        Placement keeper = queues.bench
                .route(RequestFormat.RESPONSES.path(), "{\"input\":\"" + "word ".repeat(50) + "\"}")
                .placement();
        keeper.responseStored("resp_1");
        Placement other = queues.occupy();
        CompletableFuture<Decision> pinned = queues.bench.submit(
                RequestFormat.RESPONSES.path(), "{\"input\":\"Go on\",\"previous_response_id\":\"resp_1\"}");
        CompletableFuture<Decision> free = queues.submit(100);

        queues.end(other);
        assertThat(free).isDone();
        assertThat(pinned).isNotDone();

        queues.end(keeper);
        assertThat(pinned.getNow(null).placement().address()).isEqualTo(keeper.address());
    }

    @Test
    void neitherABadBodyNorTheRoutingDeadlineLeadsAroundTheQueue() {
        Queues queues = new Queues(1, SERIAL);
        Placement running = queues.occupy();
        CompletableFuture<Decision> malformed = queues.bench.submit(Bench.CHAT, "{");
        queues.bench.heavyWork = task -> {};
        CompletableFuture<Decision> late = queues.bench.submit(Bench.CHAT, Bench.chat("Be brief.", "Hello"));
        queues.passSeconds(5);

        assertThat(List.of(malformed, late)).noneMatch(CompletableFuture::isDone);
        assertThat(queues.bench.submit("/v1/responses/resp_1/cancel", "")).isDone();

        queues.end(running);
        assertThat(List.of(malformed, late))
                .extracting(decision -> decision.getNow(null).reason())
                .containsExactly(Reason.MALFORMED_JSON, Reason.DEADLINE);
    }
}
