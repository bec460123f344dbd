package io.warmpath.router;

import io.warmpath.api.Decision;
import io.warmpath.api.QueueHints;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.WorkerSpec;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.TimeSource;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * What joining, leaving and cancelling cost the router with 100 requests waiting, and with 10,000. Run it with {@code
 * benchmarks/queue-cost}. Prompts are short and workers few, so that the queue's own cost is not hidden by matching.
 */
final class QueueCostBenchmark {
    private static final int WORKERS = 8;
    private static final int TENANTS = 50;
    private static final int CYCLES = 20_000;
    private static final int ROUNDS = 15;

    /** The server's kind of timer for expiries, which never come, and a drain that runs when told to. */
    private static final class Timer implements TimeSource {
        final ScheduledThreadPoolExecutor expiries = new ScheduledThreadPoolExecutor(1);
        Runnable drain;
        long nowNanos;

        @Override
        public long nanoTime() {
            return nowNanos;
        }

        @Override
        public ZonedDateTime now() {
            return Instant.EPOCH.atZone(ZoneOffset.UTC);
        }

        @Override
        public Runnable schedule(long delayNanos, Runnable task) {
            if (delayNanos < Duration.ofSeconds(1).toNanos()) {
                drain = task;
                return () -> {};
            }
            Future<?> expiry = expiries.schedule(task, 1, TimeUnit.HOURS);
            return () -> expiry.cancel(false);
        }
    }

    private final Timer timer = new Timer();
    private final SplittableRandom random = new SplittableRandom(1);
    private final List<CompletableFuture<Decision>> waiting = new ArrayList<>();
    private final IdentityHashMap<CompletableFuture<Decision>, Integer> positions = new IdentityHashMap<>();
    private final Deque<CompletableFuture<Decision>> placed = new ArrayDeque<>();
    private final DefaultRouter router;

    private QueueCostBenchmark(PolicyClass.Order order, int depth) {
        timer.expiries.setRemoveOnCancelPolicy(true);
        router = new RouterBuilder()
                .settings(RoutingSettings.of(
                        PolicyName.LEAST_REQUEST, Queues.settings(Queues.flat(Queues.rules("c", order)))))
                .time(timer)
                .random(random, random)
                .build();
        for (int i = 0; i < WORKERS; i++) {
            router.addWorker(WorkerSpec.of("10.0.0." + i + ":8000", "m").withCache(16, 1 << 20));
        }
        while (waiting.size() < depth) {
            enqueue();
        }
    }

    public static void main(String[] arguments) {
        System.out.println("Order  Operation  100 waiting, ns  10,000 waiting, ns  Ratio");
        boolean missed = false;
        for (PolicyClass.Order order : PolicyClass.Order.values()) {
            QueueCostBenchmark few = new QueueCostBenchmark(order, 100);
            QueueCostBenchmark many = new QueueCostBenchmark(order, 10_000);
            List<double[]> shallow = new ArrayList<>();
            List<double[]> deep = new ArrayList<>();
            for (int round = 0; round < ROUNDS; round++) {
                shallow.add(few.round());
                deep.add(many.round());
            }
            List<String> operations = List.of("enqueue", "dispatch", "cancel");
            for (int i = 0; i < operations.size(); i++) {
                double ratio = median(deep, i) / median(shallow, i);
                missed |= ratio > 2;
                System.out.printf(
                        Locale.ROOT,
                        "%-6s %-10s %15.0f %19.0f %6.2f%n",
                        order,
                        operations.get(i),
                        median(shallow, i),
                        median(deep, i),
                        ratio);
            }
        }
        System.exit(missed ? 1 : 0);
    }

    private static double median(List<double[]> rounds, int operation) {
        return rounds.stream().mapToDouble(round -> round[operation]).sorted().toArray()[rounds.size() / 2];
    }

    /** Mean nanoseconds for each operation, at a steady depth. */
    private double[] round() {
        double[] nanos = new double[3];
        int depth = waiting.size();
        for (int cycle = 0; cycle < CYCLES; cycle++) {
            nanos[0] += (double) (enqueue() + enqueue()) / 2 / CYCLES;
            nanos[1] += (double) dispatch() / CYCLES;
            nanos[2] += (double) cancel() / CYCLES;
        }
        if (waiting.size() != depth) {
            throw new IllegalStateException("the depth went from " + depth + " to " + waiting.size());
        }
        return nanos;
    }

    private long enqueue() {
        timer.nowNanos += 1000;
        int[] tokens = random.ints(random.nextInt(16, 128)).toArray();
        RouteRequest prompt = RouteRequest.ofTokens(tokens)
                .queuedBy(
                        new QueueHints(null, null, "t" + random.nextInt(TENANTS), random.nextInt(3), 0L),
                        longest -> {});
        long start = System.nanoTime();
        CompletableFuture<Decision> decision = router.submit(prompt);
        long nanos = System.nanoTime() - start;
        positions.put(decision, waiting.size());
        waiting.add(decision);
        var unused = decision.thenRun(() -> placed.add(decision));
        if (decision.isDone()) {
            forget(decision);
        }
        return nanos;
    }

    private long dispatch() {
        placed.remove().join().placement().close();
        long start = System.nanoTime();
        timer.drain.run();
        long nanos = System.nanoTime() - start;
        forget(placed.getLast());
        return nanos;
    }

    private long cancel() {
        CompletableFuture<Decision> decision = waiting.get(random.nextInt(waiting.size()));
        long start = System.nanoTime();
        decision.cancel(false);
        long nanos = System.nanoTime() - start;
        forget(decision);
        return nanos;
    }

    private void forget(CompletableFuture<Decision> decision) {
        int position = positions.remove(decision);
        CompletableFuture<Decision> last = waiting.remove(waiting.size() - 1);
        if (position < waiting.size()) {
            waiting.set(position, last);
            positions.put(last, position);
        }
    }
}
