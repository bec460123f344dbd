package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.QueueHints;
import io.warmpath.api.Reason;
import io.warmpath.api.Rejection;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.Worker;
import io.warmpath.flowcontrol.QueueMeter;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyClass.Limits;
import io.warmpath.settings.PolicyClass.Order;
import io.warmpath.settings.PolicyClass.Thresholds;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.ToLongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Every request is dispatched, rejected or cancelled exactly once. A future would hide a second ending, so the queues'
 * own counts must equal what the callers saw, and the workers' load what was placed.
 */
class QueuePropertyTest {
    private static final int STEPS = 1500;

    private static final class Counts implements QueueMeter {
        long waiting;
        long weight;
        long dispatched;
        long afterWaiting;
        long rejected;
        long cancelled;

        @Override
        public void holds(long requests, long promptTokens, long cachedTokens, long bytes) {
            waiting = requests;
            weight = Math.abs(promptTokens) + Math.abs(cachedTokens) + Math.abs(bytes);
        }

        @Override
        public void dispatched(int uncachedTokens, long waitedNanos) {
            dispatched++;
            afterWaiting += waitedNanos > 0 ? 1 : 0;
        }

        @Override
        public void rejected(Rejection.Limit kind) {
            rejected++;
        }

        @Override
        public void cancelled() {
            cancelled++;
        }
    }

    private final List<Counts> counts = new ArrayList<>();
    private final List<CompletableFuture<Decision>> requests = new ArrayList<>();
    private final List<Placement> running = new ArrayList<>();
    private final Set<Worker> gone = new HashSet<>();
    private final Bench bench = new Bench(
            RoutingSettings.of(
                    PolicyName.WARMPATH,
                    Queues.settings(Queues.flat(
                            new PolicyClass(
                                    "a", 700, Order.FCFS, Queues.ONE_AT_A_TIME, new Limits(6, 9000, 2000), null),
                            new PolicyClass("b", 3, Order.WSPT, new Thresholds(0, 1, 1), Limits.NONE, null),
                            new PolicyClass(
                                    "c", 90, Order.EDF, Queues.ONE_AT_A_TIME, Limits.NONE, Duration.ofMillis(300))))),
            (model, policyClass) -> {
                counts.add(new Counts());
                return counts.get(counts.size() - 1);
            });

    static LongStream seeds() {
        return LongStream.rangeClosed(1, 20);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyRequestEndsExactlyOnce(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int waitedWithNoWorker = 0;
        for (int step = 0; step < STEPS; step++) {
            act(random);
            assertAccountsAgree();
            if (gone.size() == bench.fleet.workers().size() && total(each -> each.waiting) > 0) {
                waitedWithNoWorker++;
            }
        }
        gone.addAll(bench.fleet.workers());
        pass(Queues.LONGEST_WAIT);

        assertAccountsAgree();
        assertThat(requests).allMatch(CompletableFuture::isDone);
        assertThat(total(each -> each.weight)).isZero();
        assertThat(List.of(
                        total(each -> each.afterWaiting),
                        total(each -> each.rejected),
                        total(each -> each.cancelled),
                        (long) waitedWithNoWorker))
                .as("each path was taken")
                .doesNotContain(0L);
    }

    private void act(SplittableRandom random) {
        int action = random.nextInt(100);
        if (action < 45) {
            submit(random);
        } else if (action < 60 && !running.isEmpty()) {
            running.remove(random.nextInt(running.size())).close();
        } else if (action < 68 && !requests.isEmpty()) {
            requests.get(Math.max(0, requests.size() - 1 - random.nextInt(20))).cancel(false);
        } else if (action == 68) {
            bench.add(1, Bench.profile(Mode.TOKENS));
        } else if (action == 69) {
            gone.addAll(bench.fleet.workers());
            pass(Duration.ZERO);
        } else if (action < 75 && !bench.fleet.workers().isEmpty()) {
            Worker worker = bench.fleet
                    .workers()
                    .get(random.nextInt(bench.fleet.workers().size()));
            if (!gone.remove(worker)) {
                gone.add(worker);
            }
            pass(Duration.ZERO);
        } else {
            pass(Duration.ofMillis(random.nextInt(80)));
        }
    }

    private void submit(SplittableRandom random) {
        int[] prompt = new int[random.nextInt(16, 3000)];
        Arrays.fill(prompt, random.nextInt(200));
        QueueHints hints = new QueueHints(
                String.valueOf("abc".charAt(random.nextInt(3))),
                null,
                "t" + random.nextInt(4),
                random.nextInt(3),
                random.nextLong(2));
        CompletableFuture<Decision> request =
                bench.router.submit(RouteRequest.ofTokens(prompt).queuedBy(hints, longest -> {}));
        requests.add(request);
        var unused = request.thenApply(Decision::placement)
                .thenApply(placement -> placement != null && running.add(placement));
    }

    private void pass(Duration time) {
        bench.fleet
                .workers()
                .forEach(worker -> worker.reportHealth(
                        gone.contains(worker) ? Health.FAILING : Health.HEALTHY, bench.time.nanoTime()));
        bench.time.advance(time);
    }

    private void assertAccountsAgree() {
        long[] seen = new long[4];
        for (CompletableFuture<Decision> request : requests) {
            if (!request.isDone() || request.isCancelled()) {
                seen[request.isDone() ? 1 : 0]++;
            } else if (!request.join().policyClass().isEmpty()) {
                seen[request.join().placement() == null ? 2 : 3]++;
            } else if (request.join().reason() == Reason.INTERNAL_ERROR) {
                throw new AssertionError("placing failed");
            }
        }
        assertThat(seen)
                .as("waiting, cancelled, rejected, dispatched")
                .containsExactly(
                        total(each -> each.waiting),
                        total(each -> each.cancelled),
                        total(each -> each.rejected),
                        total(each -> each.dispatched));
        assertThat(bench.activeRequests()).isEqualTo(running.size());
    }

    private long total(ToLongFunction<Counts> figure) {
        return counts.stream().mapToLong(figure).sum();
    }
}
