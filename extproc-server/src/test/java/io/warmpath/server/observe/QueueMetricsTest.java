package io.warmpath.server.observe;

import static org.assertj.core.api.Assertions.assertThat;

import io.prometheus.client.CollectorRegistry;
import io.warmpath.api.RouteRequest;
import io.warmpath.api.WorkerSpec;
import io.warmpath.reservation.ReservationListener;
import io.warmpath.router.DefaultRouter;
import io.warmpath.router.RouterBuilder;
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.ClassProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.RoutingSettings;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueueMetricsTest {
    @Test
    void reloadsDropTheSeriesOfClassesThatAreGoneAndKeepTheOthersCounts() {
        CollectorRegistry registry = new CollectorRegistry();
        try (DefaultRouter router = new RouterBuilder()
                .executor(Runnable::run)
                .observers(new QueueMetrics(registry), ReservationListener.NONE)
                .build()) {
            router.addWorker(WorkerSpec.of("10.0.0.1:8000", "m"));
            for (int reload = 0; reload < 100; reload++) {
                List<PolicyClass> classes = Stream.of("kept", "class-" + reload)
                        .map(name -> new PolicyClass(
                                name,
                                1000,
                                PolicyClass.Order.FCFS,
                                new PolicyClass.Thresholds(
                                        PolicyClass.Thresholds.UNSET, PolicyClass.Thresholds.UNSET, 1000),
                                PolicyClass.Limits.NONE,
                                null))
                        .toList();
                ClassProfile profile = new ClassProfile(
                        classes, Map.of("kept", new TreeMap<>(Map.of(0L, classes.get(0)))), "kept", false);
                router.reconfigure(RoutingSettings.of(
                        PolicyName.WARMPATH,
                        new AdmissionSettings(profile, Map.of(), 8192, Duration.ofSeconds(60), 1 << 20)));
                router.submit(RouteRequest.ofTokens(new int[10]).forModel("m"))
                        .join()
                        .placement()
                        .close();
            }
        }
        assertThat(Collections.list(registry.metricFamilySamples()).stream()
                        .flatMap(family -> family.samples.stream())
                        .map(sample -> sample.labelValues.get(1)))
                .containsOnly("kept", "class-99");
        assertThat(registry.getSampleValue(
                        "warmpath_queue_wait_seconds_count", new String[] {"model", "class"}, new String[] {"m", "kept"
                        }))
                .isEqualTo(100);
    }
}
