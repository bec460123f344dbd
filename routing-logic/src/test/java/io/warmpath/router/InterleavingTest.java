package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.api.RouteRequest;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.flowcontrol.QueueMeter;
import io.warmpath.reservation.ReplicaEvent;
import io.warmpath.reservation.ReservationListener;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.AffinitySettings;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.settings.SteeringSettings;
import io.warmpath.time.TimeSource;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;

/**
 * Races deadlines, cancellations, dispatches and reloads against each other. Wherever the router reads the clock or sets
 * a timer while holding no lock, a seeded choice of other work runs, as another thread's could. So a failure repeats.
 */
class InterleavingTest {
    private static final int SEEDS = 150;
    private static final int STEPS = 120;
    private static final int WORKERS = 2;

    @Test
    void everyRequestIsAnsweredOnceAndLeavesNothingBehind() {
        Set<String> seen = new TreeSet<>();
        for (int seed = 0; seed < SEEDS; seed++) {
            Schedule schedule = new Schedule(seed, seen);
            schedule.play();
        }

        assertThat(seen)
                .contains(
                        "cancelled while queued",
                        "cancelled after its reservation",
                        "deadline inside a stage",
                        "dispatched from a queue",
                        "deadline",
                        "overloaded",
                        "rejected",
                        "awaited_worker",
                        "no_healthy_worker",
                        "prefix");
    }

    private static AdmissionSettings oneAtATime(int limit) {
        PolicyClass only = new PolicyClass(
                "c",
                1000,
                PolicyClass.Order.FCFS,
                Queues.ONE_AT_A_TIME,
                new PolicyClass.Limits(limit, PolicyClass.Limits.UNSET, PolicyClass.Limits.UNSET),
                Duration.ofSeconds(3));
        return Queues.settings(Queues.flat(only));
    }

    private static RoutingSettings settings(int queueLimit) {
        return new RoutingSettings(
                PolicySettings.defaultsOf(PolicyName.WARMPATH),
                Map.of(),
                AffinitySettings.DEFAULTS,
                false,
                Duration.ofMillis(500),
                oneAtATime(queueLimit),
                new SteeringSettings(false, 2, PrefillSettings.SIDECAR, Map.of("m", Duration.ofSeconds(2))));
    }

    private static final class Schedule implements TimeSource, ReservationListener, QueueMeter {
        private final int seed;
        private final Set<String> seen;
        private final SplittableRandom random;
        private final DefaultRouter router;
        private final Map<Runnable, Long> timers = new LinkedHashMap<>();
        private final List<Runnable> tasks = new ArrayList<>();
        private final List<CompletableFuture<int[]>> tokenCalls = new ArrayList<>();
        private final List<CompletableFuture<Decision>> requests = new ArrayList<>();
        private final List<Placement> open = new ArrayList<>();
        private long now;
        private int depth;
        private boolean racing;
        private boolean inTask;
        private boolean inTimer;
        private int reserved;
        private int released;
        private int handedOver;
        private long dispatched;

        Schedule(int seed, Set<String> seen) {
            this.seed = seed;
            this.seen = seen;
            random = new SplittableRandom(seed);
            router = new RouterBuilder()
                    .settings(settings(2))
                    .time(this)
                    .random(random.split(), random.split())
                    .observers((model, name) -> name.equals("c") ? this : new QueueMeter() {}, this)
                    .executor(task -> {
                        if (random.nextInt(10) == 0) {
                            throw new RejectedExecutionException();
                        }
                        tasks.add(task);
                    })
                    .workerTokenizer((worker, format, body, mayUseTokenizeApi) -> {
                        tokenCalls.add(new CompletableFuture<>());
                        return tokenCalls.get(tokenCalls.size() - 1);
                    })
                    .build();
            for (int i = 0; i < WORKERS; i++) {
                router.fleet().add(WorkerId.of("10.0.0." + i + ":8000"));
            }
            poll(Health.HEALTHY);
        }

        private void poll(Health health) {
            TokenSource tokens = seed % 2 == 0 ? new TokenSource.Local(Bench.REAL) : new TokenSource.Remote("m");
            for (Worker worker : router.fleet().workers()) {
                router.fleet().describe(worker, Bench.profile("m", tokens, false), now);
                worker.reportHealth(health, now);
            }
        }

        void play() {
            racing = true;
            for (int i = 0; i < STEPS; i++) {
                step();
            }
            racing = false;
            for (int second = 0; second < 10; second++) {
                poll(Health.HEALTHY);
                while (!tasks.isEmpty()) {
                    runTask();
                }
                passTime(Duration.ofSeconds(1).toNanos());
                open.forEach(Placement::close);
            }

            assertThat(requests).as("seed %d", seed).allMatch(CompletableFuture::isDone);
            assertThat(requests)
                    .as("seed %d", seed)
                    .filteredOn(request -> !request.isCancelled())
                    .map(request -> request.join().reason())
                    .doesNotContain(Reason.INTERNAL_ERROR);
            assertThat(released).as("reservations released, seed %d", seed).isEqualTo(reserved);
            assertThat(dispatched).as("admissions, seed %d", seed).isEqualTo(reserved);
            assertThat(router.fleet().workers())
                    .as("seed %d", seed)
                    .allMatch(worker -> worker.load().activeRequests() == 0);
            assertThat(router.hasQueuedRequests()).as("seed %d", seed).isFalse();
            assertThat(timers).as("seed %d", seed).isEmpty();
            assertThat(tokenCalls).as("seed %d", seed).allMatch(CompletableFuture::isDone);
            if (reserved > handedOver) {
                seen.add("cancelled after its reservation");
            }
        }

        private void step() {
            switch (random.nextInt(12)) {
                case 0, 1 -> submit();
                case 2, 3, 4 -> runTask();
                case 5 ->
                    any(requests.stream().filter(request -> !request.isDone()).toList())
                            .ifPresent(request -> request.cancel(false));
                case 6 ->
                    any(tokenCalls.stream().filter(call -> !call.isDone()).toList())
                            .ifPresent(call -> call.complete(new int[100]));
                case 7 ->
                    any(open).ifPresent(placement -> {
                        open.remove(placement);
                        placement.responded(200);
                        placement.close();
                    });
                case 8 -> passTime(0);
                case 9 -> passTime(Duration.ofMillis(random.nextInt(900)).toNanos());
                case 10 -> poll(random.nextInt(4) == 0 ? Health.FAILING : Health.HEALTHY);
                default -> router.reconfigure(settings(1 + random.nextInt(3)));
            }
        }

        private <T> Optional<T> any(List<T> items) {
            return items.isEmpty() ? Optional.empty() : Optional.of(items.get(random.nextInt(items.size())));
        }

        private void submit() {
            String body = Bench.chat(Bench.words(random.nextInt(3), 60), "Hello");
            RouteRequest request = RouteRequest.of(Bench.CHAT, StandardCharsets.UTF_8.encode(body));
            CompletableFuture<Decision> decision = router.submit(
                    random.nextBoolean()
                            ? request
                            : request.editedBy(bytes -> {
                                letOthersRun();
                                return bytes;
                            }));
            requests.add(decision);
            var unused = decision.thenAccept(made -> {
                seen.add(made.reason().label());
                if (made.reason() == Reason.DEADLINE && inTask && inTimer) {
                    seen.add("deadline inside a stage");
                }
                if (made.placement() != null) {
                    handedOver++;
                    open.add(made.placement());
                }
            });
        }

        /** One thread reads prompts, and one runs timers. */
        private void runTask() {
            if (!inTask && !tasks.isEmpty()) {
                inTask = true;
                tasks.remove(random.nextInt(tasks.size())).run();
                inTask = false;
            }
        }

        private void passTime(long nanos) {
            now += nanos;
            while (!inTimer) {
                Runnable due = timers.entrySet().stream()
                        .filter(timer -> timer.getValue() <= now)
                        .min(Map.Entry.comparingByValue())
                        .map(Map.Entry::getKey)
                        .orElse(null);
                if (due == null) {
                    return;
                }
                timers.remove(due);
                inTimer = true;
                due.run();
                inTimer = false;
            }
        }

        private void letOthersRun() {
            if (racing && depth < 2 && random.nextInt(3) == 0 && holdsNoLock()) {
                depth++;
                step();
                depth--;
            }
        }

        @SuppressWarnings("deprecation") // threadId needs Java 19
        private static boolean holdsNoLock() {
            long[] self = {Thread.currentThread().getId()};
            return ManagementFactory.getThreadMXBean()
                            .getThreadInfo(self, true, false)[0]
                            .getLockedMonitors()
                            .length
                    == 0;
        }

        @Override
        public long nanoTime() {
            letOthersRun();
            return now;
        }

        @Override
        public ZonedDateTime now() {
            letOthersRun();
            return Instant.EPOCH.atZone(ZoneOffset.UTC);
        }

        @Override
        public Runnable schedule(long delayNanos, Runnable task) {
            timers.put(task, now + delayNanos);
            letOthersRun();
            return () -> {
                letOthersRun();
                timers.remove(task);
            };
        }

        @Override
        public void share(ReplicaEvent event) {
            reserved += event instanceof ReplicaEvent.Placed ? 1 : 0;
            released += event instanceof ReplicaEvent.Ended ? 1 : 0;
            letOthersRun();
        }

        @Override
        public void dispatched(int uncachedTokens, long waitedNanos) {
            dispatched++;
            if (waitedNanos > 0) {
                seen.add("dispatched from a queue");
            }
        }

        @Override
        public void cancelled() {
            seen.add("cancelled while queued");
        }
    }
}
