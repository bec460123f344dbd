package io.warmpath.simulation.bench;

import io.warmpath.admission.QueueMeter;
import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.router.DefaultRouter;
import io.warmpath.router.KnownPrompt;
import io.warmpath.router.ModelDemand;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.simulation.engine.CacheEvent;
import io.warmpath.time.SystemTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** The real router on threads of its own: some that select, one that applies events, and its timer. */
final class MeasuredRouter implements AutoCloseable {
    private static final String MODEL = "bench";
    private static final long POLL_NANOS = Duration.ofSeconds(1).toNanos();

    private final SystemTime scheduler = new SystemTime(Executors.defaultThreadFactory());
    private final ExecutorService selectors;
    private final ExecutorService indexer = Executors.newSingleThreadExecutor();
    private final Fleet fleet = new Fleet(new SplittableRandom(1), System::nanoTime);
    private final List<Worker> workers = new ArrayList<>();
    private final DefaultRouter router;
    private final AtomicLong backlog = new AtomicLong();

    MeasuredRouter(BenchSettings settings) {
        selectors = Executors.newFixedThreadPool(settings.threads());
        WorkerProfile profile = new WorkerProfile(
                Engines.VLLM,
                List.of(MODEL),
                Set.of(),
                new TokenSource.Remote(MODEL),
                BenchSettings.BLOCK_SIZE,
                (long) settings.blocks() * BenchSettings.BLOCK_SIZE,
                true);
        for (int i = 0; i < settings.workers(); i++) {
            workers.add(fleet.add(WorkerId.of(Integer.toString(i))));
            fleet.describe(workers.get(i), profile, System.nanoTime());
        }
        poll();
        router = new DefaultRouter(
                fleet,
                RoutingSettings.of(settings.policy(), settings.admission()),
                scheduler,
                Runnable::run,
                (worker, api, body) ->
                        CompletableFuture.failedFuture(new IllegalStateException("a corpus has no text")),
                QueueMeter.Source.NONE,
                new SplittableRandom(2));
    }

    private void poll() {
        workers.forEach(worker -> worker.reportHealth(Health.HEALTHY, System.nanoTime()));
        scheduler.schedule(POLL_NANOS, this::poll);
    }

    /** {@code onSubmitted} runs once the request has been decided or queued. */
    @SuppressWarnings("FutureReturnValueIgnored") // a decision never fails
    void submit(KnownPrompt prompt, Runnable onSubmitted, Consumer<Decision> onDecision) {
        selectors.execute(() -> {
            router.submit(prompt).thenAccept(decision -> {
                Placement placement = decision.placement();
                if (placement != null) {
                    placement.responded(200);
                }
                onDecision.accept(decision);
            });
            onSubmitted.run();
        });
    }

    void report(Runnable callOnPlacement) {
        selectors.execute(callOnPlacement);
    }

    void publish(int worker, List<CacheEvent> events) {
        backlog.addAndGet(events.size());
        indexer.execute(() -> {
            events.forEach(event -> event.applyTo(workers.get(worker).blocks()));
            backlog.addAndGet(-events.size());
        });
    }

    /** Events published and not yet applied. */
    long backlog() {
        return backlog.get();
    }

    long waiting() {
        return router.demand().stream().mapToLong(ModelDemand::waiting).sum();
    }

    @Override
    public void close() {
        selectors.shutdownNow();
        indexer.shutdownNow();
        scheduler.close();
    }
}
