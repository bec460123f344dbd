package io.warmpath.router;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.reservation.ResponseOwners;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A request stays with its model, and gets its edit, when time, threads or knowledge have run out. */
class EligibilityTest {
    private static final String BODY = Bench.chat("hello");

    private final Bench bench = new Bench(false);
    private final List<Worker> others = bench.add(5, Bench.profile("other", new TokenSource.Missing(), false));
    private final Worker own = bench.add(1, Bench.profile(Mode.TOKENS)).get(0);

    @ParameterizedTest
    @EnumSource(names = {"DEADLINE", "OVERLOADED"})
    void withNoThreadToParseIt(Reason why) {
        bench.heavyWork = task -> {
            if (why == Reason.OVERLOADED) {
                throw new RejectedExecutionException();
            }
        };
        for (int i = 0; i < 6; i++) {
            CompletableFuture<Decision> decision = bench.router.submit(
                    RouteRequest.of(Bench.CHAT, ByteBuffer.wrap("{\"model\":\"other\"}".getBytes(UTF_8)))
                            .editedBy(body -> ByteBuffer.wrap(BODY.getBytes(UTF_8))));
            bench.pass(Duration.ofSeconds(1));

            assertThat(decision.getNow(null).reason()).isEqualTo(why);
            assertThat(bench.workerOf(decision.join())).isSameAs(own);
        }
    }

    @Test
    void withNoNewsOfAnyWorker() {
        bench.time.advance(Duration.ofMinutes(5));
        for (int i = 0; i < 6; i++) {
            Decision decision = bench.route(BODY);
            assertThat(decision.reason()).isEqualTo(Reason.STALE_VIEW);
            assertThat(bench.workerOf(decision)).isSameAs(own);
        }
    }

    @Test
    void aRemovedWorkerIsNotKeptAlive() {
        WeakReference<Worker> gone = new WeakReference<>(servedAndRemoved());
        bench.pass(Duration.ofMinutes(5));
        bench.serve(BODY);
        System.gc();
        assertThat(gone.get()).isNull();
        assertThat(bench.fleet.workers()).containsAll(others);
    }

    private Worker servedAndRemoved() {
        Worker worker = bench.fleet.add(WorkerId.of("10.0.1.1:8000"));
        bench.fleet.describe(
                worker, Bench.profile("brief", new TokenSource.Local(Bench.REAL), false), bench.time.nanoTime());
        worker.reportHealth(Health.HEALTHY, bench.time.nanoTime());
        try (Placement placement = bench.route(
                        "/v1/responses", "{\"model\":\"brief\",\"input\":\"hi\",\"prompt_cache_key\":\"k\"}")
                .placement()) {
            placement.responded(200);
            placement.responseStored("resp_1");
        }
        bench.fleet.remove(worker);
        return worker;
    }

    @Test
    void aFullTableOfStoredResponsesForgetsTheOldest() {
        ResponseOwners owners =
                new ResponseOwners(bench.fleet, (worker, id) -> CompletableFuture.completedFuture(true), 100);
        IntStream.range(0, 1000)
                .forEach(id -> owners.search("resp_" + id, List.of(own)).join());

        assertThat(IntStream.range(0, 1000).filter(id -> owners.ownerOf("resp_" + id) != null))
                .isEqualTo(IntStream.range(900, 1000).boxed().toList());
    }
}
