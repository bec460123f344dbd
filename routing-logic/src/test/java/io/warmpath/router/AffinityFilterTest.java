package io.warmpath.router;

import static io.warmpath.router.Bench.chat;
import static io.warmpath.router.Bench.profile;
import static io.warmpath.router.Bench.with;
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
import io.warmpath.settings.AdmissionSettings;
import io.warmpath.settings.AffinitySettings;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.settings.SteeringSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;

class AffinityFilterTest {
    private static final String BODY = chat("Be brief.", "Hello");

    private static Bench bench(PolicyName policy, Map<String, PolicySettings> byModel) {
        Bench bench = new Bench(new RoutingSettings(
                PolicySettings.defaultsOf(policy),
                byModel,
                new AffinitySettings("s", true, true),
                false,
                Duration.ofSeconds(1),
                AdmissionSettings.OFF,
                SteeringSettings.DEFAULTS));
        bench.add(4, profile(Mode.TOKENS));
        return bench;
    }

    private static Set<String> workersOf(int count, Supplier<Decision> request) {
        return Stream.generate(request)
                .limit(count)
                .map(decision -> decision.placement().address())
                .collect(Collectors.toSet());
    }

    @ParameterizedTest
    @FieldSource("io.warmpath.settings.PolicyName#BUILT_IN")
    void aSessionStaysOnItsWorkerUnderEveryPolicy(PolicyName policy) {
        Bench bench = bench(policy, Map.of());
        AtomicInteger turn = new AtomicInteger();
        Supplier<String> unrelated = () -> chat(Bench.words(turn.incrementAndGet(), 100), "Hello");
        Supplier<Decision> byHeader = () -> bench.router
                .submit(RouteRequest.of(Bench.CHAT, UTF_8.encode(unrelated.get()))
                        .inSession("a"))
                .join();

        assertThat(workersOf(4, byHeader)).hasSize(1);
        assertThat(byHeader.get().reason()).isEqualTo(Reason.SESSION);
        assertThat(workersOf(4, () -> bench.route(with("\"prompt_cache_key\":\"b\"", unrelated.get()))))
                .hasSize(1);
    }

    @Test
    void aSessionLeavesAnOverloadedOrFailingWorker() {
        Bench bench = bench(PolicyName.LEAST_REQUEST, Map.of());
        Supplier<Decision> turn = () -> bench.route(with("\"prompt_cache_key\":\"a\"", BODY));
        Worker first = bench.workerOf(turn.get());
        assertThat(workersOf(10, turn)).hasSize(1);

        Worker second = bench.workerOf(turn.get());
        assertThat(second).isNotSameAs(first);
        assertThat(bench.workerOf(turn.get())).isSameAs(second);
        second.reportHealth(Health.FAILING, bench.time.nanoTime());
        assertThat(bench.workerOf(turn.get())).isNotSameAs(second);
    }

    @Test
    void anAdapterStaysWhereItIsLoadedUntilItIsReplacedThere() {
        Bench bench = bench(PolicyName.ROUND_ROBIN, Map.of());
        Worker holder = bench.fleet.workers().get(2);
        holder.adapters().reported(List.of("lora"), 1);
        Supplier<Decision> request = () -> bench.route(BODY.replace("\"m\"", "\"lora\""));

        assertThat(workersOf(4, request)).containsExactly(holder.id().address());
        holder.adapters().reported(List.of("another"), 1);
        assertThat(bench.workerOf(request.get())).isNotSameAs(holder);
    }

    @Test
    void aModelHasItsOwnPolicy() {
        Bench bench = bench(PolicyName.CACHE_AWARE, Map.of("m", PolicySettings.defaultsOf(PolicyName.ROUND_ROBIN)));
        bench.add(4, profile("other", new TokenSource.Local(Bench.REAL), false));
        String body = chat(Bench.words(1, 100), "Hello");

        assertThat(workersOf(4, () -> bench.route(body))).hasSize(4);
        assertThat(workersOf(4, () -> bench.route(body.replace("\"m\"", "\"other\""))))
                .hasSize(1);
    }

    @Test
    void runningPromptsPinTheirSharedPrefixOnce() {
        Bench bench = new Bench(false);
        Worker worker = bench.add(1, profile(Mode.TOKENS)).get(0);
        IntFunction<Placement> send = tail -> bench.route(
                        "/v1/completions",
                        "{\"prompt\":"
                                + IntStream.range(0, 64)
                                        .map(i -> i < 48 ? i : tail)
                                        .boxed()
                                        .toList() + "}")
                .placement();
        Supplier<Double> pinned =
                () -> worker.load().snapshot(bench.time.nanoTime()).activeTokens();
        Placement first = send.apply(1);
        Placement second = send.apply(2);

        assertThat(pinned.get()).isEqualTo(80);
        first.close();
        assertThat(pinned.get()).isEqualTo(64);
        second.close();
        assertThat(pinned.get()).isZero();
    }
}
