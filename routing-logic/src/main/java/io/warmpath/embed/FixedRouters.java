package io.warmpath.embed;

import io.warmpath.admission.QueueMeter;
import io.warmpath.api.Decision;
import io.warmpath.api.FixedRouter;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.Router;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.prompt.PromptEncoder;
import io.warmpath.router.DefaultRouter;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.time.SystemTime;
import io.warmpath.time.TimeSource;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;

/** Builds {@link FixedRouter}s. */
public final class FixedRouters implements FixedRouter.Factory {
    private static final long VOUCH_NANOS = Duration.ofSeconds(1).toNanos();

    @Override
    public FixedRouter open(String model, Path tokenizer, List<String> workers) throws IOException {
        TokenSource tokens = new TokenSource.Local(PromptEncoder.load(tokenizer, null));
        WorkerProfile profile = new WorkerProfile(Engines.VLLM, List.of(model), Set.of(), tokens, 0, 0, false);
        Fleet fleet = new Fleet(new SecureRandom(), System::nanoTime);
        workers.stream().distinct().forEach(address -> fleet.add(WorkerId.of(address)));
        SystemTime scheduler = new SystemTime(Executors.defaultThreadFactory());
        vouchFor(fleet, profile, scheduler);
        Router router = new DefaultRouter(
                fleet,
                RoutingSettings.of(PolicyName.WARMPATH, AdmissionSettings.OFF),
                scheduler,
                ForkJoinPool.commonPool(),
                (worker, api, body) -> CompletableFuture.failedFuture(new IOException("no worker is contacted")),
                QueueMeter.Source.NONE,
                new SplittableRandom());
        return new FixedRouter() {
            @Override
            public CompletableFuture<Decision> submit(RouteRequest request) {
                return router.submit(request);
            }

            @Override
            public void close() {
                scheduler.close();
            }
        };
    }

    /** Stands in for polls, without which the fleet's view would go stale. */
    private static void vouchFor(Fleet fleet, WorkerProfile profile, TimeSource scheduler) {
        for (Worker worker : fleet.workers()) {
            fleet.describe(worker, profile, scheduler.nanoTime());
            worker.reportHealth(Health.HEALTHY, scheduler.nanoTime());
        }
        scheduler.schedule(VOUCH_NANOS, () -> vouchFor(fleet, profile, scheduler));
    }
}
