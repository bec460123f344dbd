package io.warmpath.server.observe;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.prometheus.client.CollectorRegistry;
import io.warmpath.api.RouteRequest;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Fleet;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.router.DefaultRouter;
import io.warmpath.router.RouterBuilder;
import io.warmpath.router.RoutingDecision;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class AdapterChurnTest {
    @Test
    void aThousandAdaptersLeaveNoThreadSeriesOrName() throws Exception {
        CollectorRegistry registry = new CollectorRegistry();
        ModelSeries byModel = new ModelSeries(registry);
        RequestMetrics metrics = new RequestMetrics(byModel);
        try (DefaultRouter router = new RouterBuilder().executor(Runnable::run).build()) {
            Fleet fleet = router.fleet();
            Worker worker = fleet.add(WorkerId.of("10.0.0.1:8000"));
            Consumer<String> loadAndServe = name -> {
                Set<String> adapters = name.equals("m") ? Set.of() : Set.of(name);
                fleet.describe(
                        worker,
                        new WorkerProfile(
                                Engines.VLLM, List.of("m"), adapters, new TokenSource.Missing(), 16, 4096, false),
                        System.nanoTime());
                worker.reportHealth(Health.HEALTHY, System.nanoTime());
                String body = "{\"model\":\"" + name + "\",\"prompt\":\"" + "word ".repeat(400) + "\"}";
                RoutingDecision decision = (RoutingDecision)
                        router.submit(RouteRequest.of("/v1/completions", ByteBuffer.wrap(body.getBytes(UTF_8))))
                                .join();
                metrics.decided(new Decided(decision, "default", RequestIds.NONE, 0));
                decision.placement().responded(200);
                decision.placement().usage(OptionalInt.of(400), OptionalInt.empty());
                decision.placement().close();
            };
            loadAndServe.accept("m");
            long series = seriesIn(registry);
            Set<Thread> threads = Thread.getAllStackTraces().keySet();

            List<WeakReference<String>> names = new ArrayList<>();
            for (int i = 0; i < 1000; i++) {
                String name = "adapter-" + i;
                names.add(new WeakReference<>(name));
                loadAndServe.accept(name);
            }
            loadAndServe.accept("m");
            assertThat(seriesIn(registry)).isGreaterThan(series + 1000);
            byModel.sweep(Set.copyOf(fleet.models()));
            System.gc();

            assertThat(seriesIn(registry)).isEqualTo(series);
            assertThat(threads).containsAll(Thread.getAllStackTraces().keySet());
            assertThat(names)
                    .filteredOn(name -> name.get() != null)
                    .as("those still in the worker's slots")
                    .hasSizeLessThanOrEqualTo(8);
        }
    }

    private static long seriesIn(CollectorRegistry registry) {
        return Collections.list(registry.metricFamilySamples()).stream()
                .mapToLong(family -> family.samples.size())
                .sum();
    }
}
