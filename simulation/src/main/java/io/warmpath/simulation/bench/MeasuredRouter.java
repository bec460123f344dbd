package io.warmpath.simulation.bench;

import io.warmpath.api.Decision;
import io.warmpath.api.Placement;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.WorkerSpec;
import io.warmpath.fleet.Worker;
import io.warmpath.index.MemoryBudget;
import io.warmpath.router.DefaultRouter;
import io.warmpath.router.ModelDemand;
import io.warmpath.router.RouterBuilder;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.simulation.engine.CacheEvent;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/** The real router on threads of its own: some that select, one that applies events, and its timer. */
final class MeasuredRouter implements AutoCloseable {
    private static final String MODEL = "bench";

    private final ExecutorService selectors;
    private final ExecutorService indexer = Executors.newSingleThreadExecutor();
    private final List<Worker> workers;
    private final DefaultRouter router;
    private final AtomicLong backlog = new AtomicLong();

    MeasuredRouter(BenchSettings settings) {
        selectors = Executors.newFixedThreadPool(settings.threads());
        router = new RouterBuilder()
                .memory(MemoryBudget.UNLIMITED)
                .settings(RoutingSettings.of(settings.policy(), settings.admission()))
                .random(new SplittableRandom(1), new SplittableRandom(2))
                .build();
        long capacityTokens = (long) settings.blocks() * BenchSettings.BLOCK_SIZE;
        for (int i = 0; i < settings.workers(); i++) {
            router.addWorker(
                    WorkerSpec.of(Integer.toString(i), MODEL).withCache(BenchSettings.BLOCK_SIZE, capacityTokens));
        }
        workers = router.fleet().workers();
    }

    /** {@code onSubmitted} runs once the request has been decided or queued. */
    @SuppressWarnings("FutureReturnValueIgnored") // a decision never fails
    void submit(RouteRequest prompt, Runnable onSubmitted, Consumer<Decision> onDecision) {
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
        router.close();
    }
}
