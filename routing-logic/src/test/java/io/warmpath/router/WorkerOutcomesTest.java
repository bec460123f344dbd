package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.fleet.OutlierDetector;
import io.warmpath.fleet.Worker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** One of four workers is sick in some way. Ten streams a second last a second each, with a first token after 100 ms. */
class WorkerOutcomesTest {
    private final Bench bench = new Bench(false);
    private final List<Worker> workers = bench.add(4, Bench.profile(Mode.TOKENS));
    private final Worker sick = workers.get(0);
    private int sent;
    private int watched;

    private void after(int millis, Runnable task) {
        bench.time.schedule(Duration.ofMillis(millis).toNanos(), task);
    }

    private void stream(Placement placement, int firstTokenMillis) {
        placement.responded(200);
        if (placement.wantsResponseWatched()) {
            watched++;
            after(firstTokenMillis, placement::firstOutput);
        }
        after(firstTokenMillis + 900, placement::close);
    }

    /** Returns how many of the requests the sick worker got. They belong to twelve conversations. */
    private int send(int requests, Consumer<Placement> onSick) {
        int toSick = 0;
        for (int i = 0; i < requests; i++) {
            Decision decision = bench.route(
                    Bench.with("\"stream\":true", Bench.chat(Bench.words(sent++ % 12, 400), Bench.words(sent, 10))));
            boolean isSick = bench.workerOf(decision) == sick;
            toSick += isSick ? 1 : 0;
            (isSick ? onSick : (Consumer<Placement>) this::serveWell).accept(decision.placement());
            bench.pass(Duration.ofMillis(100));
        }
        return toSick;
    }

    private void serveWell(Placement placement) {
        stream(placement, 100);
    }

    @Test
    void healthyStreamsAreHardlyEverWatched() {
        send(1000, this::serveWell); // while the self-check samples new workers eagerly
        watched = 0;
        assertThat(send(1000, this::serveWell)).isGreaterThan(100);
        assertThat(watched).isLessThan(50);
    }

    @Test
    void errorsThatNeverComeInARunStillEject() {
        AtomicInteger turn = new AtomicInteger();
        send(300, placement -> {
            if (turn.incrementAndGet() % 2 == 0) {
                placement.responded(500);
            } else {
                serveWell(placement);
            }
        });
        assertThat(sick.outlierDetector().failures(OutlierDetector.Failure.ERROR_STATUS))
                .isBetween(3L, 8L);
    }

    @ParameterizedTest
    @ValueSource(ints = {8000, 600_000})
    void aWorkerThatIsSlowOrMakesNoProgressLosesItsConversations(int firstTokenMillis) {
        send(200, this::serveWell);
        send(100, placement -> stream(placement, firstTokenMillis));

        assertThat(sick.outlierDetector().failures(OutlierDetector.Failure.STALL))
                .isPositive();
        assertThat(send(200, placement -> stream(placement, firstTokenMillis))).isLessThanOrEqualTo(2);
    }

    @Test
    void anEjectedWorkerIsProbedBackInOneRequestAtATime() {
        send(50, placement -> placement.responded(500));
        bench.pass(Duration.ofSeconds(11));
        List<Placement> probes = new ArrayList<>();
        assertThat(send(8, probes::add)).isLessThanOrEqualTo(1);

        probes.forEach(this::serveWell);
        send(300, this::serveWell);
        assertThat(sick.outlierDetector().isAvoided(bench.time.nanoTime())).isFalse();
    }

    @Test
    void anErrorThatAllWorkersShareEjectsNoneForLong() {
        Random random = new Random(1);
        for (int i = 0; i < 400; i++) {
            Placement placement = bench.route(Bench.chat(Bench.words(i, 50))).placement();
            placement.responded(random.nextInt(3) == 0 ? 500 : 200);
            placement.close();
            bench.pass(Duration.ofMillis(100));
        }
        assertThat(bench.fleet.anyModel().eligible(bench.time.nanoTime())).hasSize(4);
    }

    @Test
    void theOneWorkerThatWorksGetsTheTrafficThoughMostAreBroken() {
        int failed = 0;
        for (int i = 0; i < 1000; i++) {
            Decision decision = bench.route(Bench.chat(Bench.words(i, 50)));
            if (bench.workerOf(decision) == workers.get(3)) {
                after(500, () -> {
                    decision.placement().responded(200);
                    decision.placement().close();
                });
            } else {
                failed++;
                decision.placement().responded(500);
            }
            bench.pass(Duration.ofMillis(100));
        }
        assertThat(failed).as("of 1,000, where taking turns fails 750").isLessThan(150);
    }
}
