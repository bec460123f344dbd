package io.warmpath.router;

import static io.warmpath.router.Bench.chat;
import static io.warmpath.router.Bench.profile;
import static io.warmpath.router.Bench.words;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerLoad;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LoadTest {
    private static final String BODY = chat(words(1, 400), "Hello");

    private static final long SECOND = Duration.ofSeconds(1).toNanos();

    private final Bench bench = new Bench(false);

    @Test
    void fiftyColdPromptsAtOneInstantAreSpread() {
        List<Worker> workers = bench.add(8, profile(Mode.EVENTS));
        IntStream.range(0, 50).parallel().forEach(i -> bench.route(chat(words(i, 2000), "Hello")));

        assertThat(workers)
                .allSatisfy(worker -> assertThat(worker.load().activeRequests()).isBetween(6, 7));
    }

    @Test
    void oneSystemPromptInEveryRequestUsesAllWorkersUnderLoad() {
        List<Worker> workers = bench.add(8, profile(Mode.EVENTS));
        String system = words(-1, 1500);
        bench.serve(chat(system, "Hello"));
        for (int i = 0; i < 200; i++) {
            bench.route(chat(system, words(i, 100))).placement().responded(200);
            bench.pass(Duration.ofMillis(5));
        }
        assertThat(workers)
                .allSatisfy(worker -> assertThat(worker.load().activeRequests()).isGreaterThan(10));
    }

    @Test
    void closingTwiceReleasesOnceAndPollsLeaveLoadAlone() {
        Worker worker = bench.add(1, profile(Mode.TOKENS)).get(0);
        List<Placement> open =
                Stream.generate(() -> bench.route(BODY).placement()).limit(11).toList();
        open.get(0).close();
        open.get(0).close();
        open.get(0).responded(500);
        worker.load().scraped(0, worker.load().endedRequests(), bench.time.nanoTime());
        worker.restarted();
        bench.pass(Duration.ofSeconds(30));

        assertThat(bench.activeRequests()).isEqualTo(10);
        open.forEach(Placement::close);
        assertThat(bench.activeRequests()).isZero();
    }

    @Test
    void aCancelledRequestReservesNothing() {
        bench.add(2, profile(Mode.TOKENS));
        Queue<Runnable> queued = new ArrayDeque<>();
        bench.heavyWork = queued::add;
        bench.submit(Bench.CHAT, BODY).cancel(false);
        queued.remove().run();
        bench.time.advance(Duration.ofSeconds(1));

        assertThat(bench.activeRequests()).isZero();
    }

    @Test
    void otherSendersCountOnlyWhenTheyShowTwice() {
        Worker worker = bench.add(1, profile(Mode.TOKENS)).get(0);
        bench.route(BODY);
        long now = bench.time.nanoTime();
        worker.load().scraped(6, 0, now);
        assertThat(worker.load().requests(now)).isEqualTo(1);
        worker.load().scraped(6, 0, now);
        assertThat(worker.load().requests(now)).isEqualTo(6);
        assertThat(worker.load().requests(now + Duration.ofSeconds(7).toNanos()))
                .isEqualTo(1);
    }

    @Test
    void queuedPrefillDrainsAtTheLearnedSpeed() {
        WorkerLoad load = bench.add(1, profile(Mode.TOKENS)).get(0).load();
        for (int i = 0; i < 40; i++) {
            load.firstToken(load.book(1700, 0, i, false, i * SECOND), true, (i + 1) * SECOND);
        }
        load.book(1700, 0, 40, false, 40 * SECOND);

        assertThat(load.snapshot(40 * SECOND + SECOND / 2).queuedTokens()).isCloseTo(700, within(5.0));
        assertThat(load.snapshot(42 * SECOND).queuedTokens()).isZero();
    }

    @Test
    void aSlowWorkerIsToldApartUntilItsSamplesFadeAndANewOneIsTakenForAverage() {
        List<WorkerLoad> loads =
                bench.add(3, profile(Mode.TOKENS)).stream().map(Worker::load).toList();
        for (int i = 0; i < 20; i++) {
            loads.get(0).firstToken(loads.get(0).book(1700, 0, i, false, i * SECOND), true, i * SECOND + SECOND / 4);
            loads.get(1).firstToken(loads.get(1).book(1700, 0, i, false, i * SECOND), true, (i + 1) * SECOND);
        }
        Function<Long, List<Double>> paces = seconds -> loads.stream()
                .map(load -> load.prefillSeconds(1700, 0, seconds * SECOND) / 2000)
                .toList();

        assertThat(paces.apply(20L).get(1) / paces.apply(20L).get(0)).isBetween(3.0, 4.0);
        assertThat(paces.apply(20L).get(2)).isCloseTo(0.5 / 2000, within(1e-5));
        assertThat(paces.apply(1200L).get(1) / paces.apply(1200L).get(0)).isBetween(1.0, 1.05);
    }

    @Test
    void aResponseThatIsNotStreamedTimesItsWorker() {
        WorkerLoad load = bench.add(1, profile(Mode.TOKENS)).get(0).load();
        double assumed = load.prefillSeconds(5000, 0, bench.time.nanoTime());

        for (int i = 0; i < 10; i++) {
            try (Placement placement =
                    bench.route(chat(words(i, 2000), "Hello")).placement()) {
                bench.pass(Duration.ofSeconds(4));
                placement.responded(200);
                placement.generated(2);
            }
        }

        assertThat(load.prefillSeconds(5000, 0, bench.time.nanoTime())).isGreaterThan(3 * assumed);
    }

    @Test
    void anErrorUndoesThePlacement() {
        bench.add(1, profile(Mode.TOKENS));
        bench.route(BODY).placement().responded(500);

        assertThat(bench.activeRequests()).isZero();
        assertThat(bench.route(BODY).cachedTokens()).isZero();
    }

    @Test
    void aFailingWorkerIsEjectedForAWhileButClientErrorsAreNotItsFault() {
        List<Worker> workers = bench.add(2, profile(Mode.TOKENS));
        Map<Worker, Integer> statuses = Map.of(workers.get(0), 503, workers.get(1), 400);
        Supplier<Long> failures = () -> Stream.generate(() -> bench.route(BODY))
                .limit(50)
                .filter(decision -> {
                    int status = statuses.get(bench.workerOf(decision));
                    decision.placement().responded(status);
                    return status == 503;
                })
                .count();

        assertThat(failures.get()).isEqualTo(3);
        bench.pass(Duration.ofSeconds(11));
        assertThat(failures.get()).isEqualTo(1);
    }

    @Test
    void atMostHalfThePoolIsEjected() {
        long now = bench.time.nanoTime();
        for (Worker worker : bench.add(4, profile(Mode.TOKENS)).subList(0, 3)) {
            while (!worker.outlierDetector().isEjected(now)) {
                worker.outlierDetector().failed(OutlierDetector.Failure.STALL, now);
            }
        }
        assertThat(bench.fleet.anyModel().eligible(bench.time.nanoTime())).hasSize(2);
    }

    @Test
    void onlyTheWorkerThatServedIsCredited() {
        bench.add(3, profile(Mode.TOKENS));
        Decision first = bench.route(BODY);
        Worker chosen = bench.workerOf(first);
        assertThat(first.placement().fallbacks())
                .hasSize(2)
                .doesNotContain(chosen.id().address());
        String fallback = first.placement().fallbacks().get(0);
        first.placement().servedBy(fallback);
        first.placement().responded(200);
        assertThat(chosen.load().activeRequests()).isZero();
        first.placement().close();

        assertThat(bench.route(BODY).placement().address()).isEqualTo(fallback);
    }

    @Test
    void whenOnlyAnUnhealthyWorkerMatchesTheLeastLoadedWins() {
        List<Worker> workers = new ArrayList<>(bench.add(3, profile(Mode.EVENTS)));
        Worker holder = bench.workerOf(bench.serve(BODY));
        holder.reportHealth(Health.FAILING, bench.time.nanoTime());
        workers.remove(holder);
        workers.remove(bench.workerOf(bench.route(chat(words(2, 400), "Hello"))));

        Decision decision = bench.route(BODY);
        assertThat(bench.workerOf(decision)).isSameAs(workers.get(0));
        assertThat(decision.placement().fallbacks()).doesNotContain(holder.id().address());
    }
}
