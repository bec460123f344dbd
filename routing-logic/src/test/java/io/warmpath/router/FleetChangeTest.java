package io.warmpath.router;

import static io.warmpath.router.Bench.chat;
import static io.warmpath.router.Bench.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.Role;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import io.warmpath.settings.PolicyClass;
import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PrefillSettings;
import io.warmpath.settings.RoutingSettings;
import io.warmpath.settings.SteeringSettings;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Workers that leave, pools in two roles, and pools too large to weigh whole. */
class FleetChangeTest {
    private static final WorkerProfile PROFILE = Bench.profile(Mode.TOKENS);

    private final Bench bench = new Bench(false);

    @Test
    void aPodRecreatedWhileARequestRunsStartsWithNoLoadAndNoCache() {
        Worker old = bench.add(1, PROFILE).get(0);
        String body = chat(words(1, 200), "Hello");
        Placement running = bench.route(body).placement();
        running.responded(200);

        bench.fleet.remove(old);
        Worker recreated = bench.add(old.id(), PROFILE);
        running.close();

        assertThat(recreated.load().activeRequests()).isZero();
        assertThat(old.load().activeRequests()).isZero();
        assertThat(bench.route(body).cachedTokens()).isZero();
    }

    @Test
    void slotsAreUsedAgainWithoutTheirOldPrompts() {
        String body = chat(words(1, 200), "Hello");
        for (int i = 0; i < 50; i++) {
            Worker worker = bench.add(
                    WorkerId.of("10.0.0." + i + ":8000"), Bench.profile(i % 2 == 0 ? Mode.EVENTS : Mode.TOKENS));
            assertThat(bench.serve(body).cachedTokens()).isZero();
            assertThat(bench.serve(body).cachedTokens()).isPositive();
            bench.fleet.remove(worker);
            bench.pass(Duration.ofSeconds(4));
        }
        assertThat(bench.fleet.slots()).isEqualTo(3);
    }

    @Test
    void aDrainingWorkerGetsNothingAndKeepsItsCache() {
        bench.add(3, PROFILE);
        String body = chat(words(1, 200), "Hello");
        Worker holder = bench.workerOf(bench.serve(body));

        holder.setDraining(true);
        Decision meanwhile = bench.route(body);
        assertThat(bench.workerOf(meanwhile)).isNotSameAs(holder);
        assertThat(meanwhile.placement().fallbacks()).doesNotContain(holder.id().address());
        meanwhile.placement().close();

        holder.setDraining(false);
        assertThat(bench.workerOf(bench.serve(body))).isSameAs(holder);
    }

    @Test
    void prefillAndDecodePoolsEachKeepTheirOwnAffinity() {
        List<Worker> decoders = bench.add(4, PROFILE);
        IntStream.range(0, 4).forEach(i -> bench.add(WorkerId.of("10.0.1." + i + ":8000"), Role.PREFILL, PROFILE));
        Set<String> allPrefillers = new HashSet<>();
        for (int seed = 0; seed < 6; seed++) {
            Decision first = bench.serve(chat(words(seed, 4000), "Hello"));
            Decision longer = bench.serve(chat(words(seed, 4000), "Hello", "Hi", words(seed + 100, 600)));
            Decision repeated = bench.serve(chat(words(seed, 4000), "Hello"));

            assertThat(bench.workerOf(first))
                    .isIn(decoders)
                    .isSameAs(bench.workerOf(longer))
                    .isSameAs(bench.workerOf(repeated));
            assertThat(longer.placement().prefillAddress())
                    .startsWith("10.0.1.")
                    .isEqualTo(first.placement().prefillAddress());
            assertThat(longer.cachedTokens()).isGreaterThan(3900);
            assertThat(repeated.placement().prefillAddress()).isNull();
            allPrefillers.add(first.placement().prefillAddress());
        }
        assertThat(allPrefillers).hasSizeGreaterThan(1);
        assertThat(bench.activeRequests()).isZero();
    }

    @Test
    void aPrefillWorkerCarriesThePromptOnlyUntilTheAnswerBegins() {
        Worker decoder = bench.add(1, PROFILE).get(0);
        Worker prefiller = bench.add(WorkerId.of("10.0.1.1:8000"), Role.PREFILL, PROFILE);
        String body = chat(words(1, 4000), "Hello");

        Placement placement = bench.route(body).placement();
        assertThat(prefiller.load().snapshot(bench.time.nanoTime()).queuedTokens())
                .isGreaterThan(4000);
        assertThat(decoder.load().snapshot(bench.time.nanoTime()).queuedTokens())
                .isZero();
        placement.responded(200);
        assertThat(List.of(prefiller, decoder))
                .map(worker -> worker.load().activeRequests())
                .containsExactly(0, 1);

        prefiller.reportHealth(Health.FAILING, bench.time.nanoTime());
        assertThat(bench.route(chat(words(2, 4000), "Hello")).placement().prefillAddress())
                .isNull();
    }

    @Test
    void aLargePoolKeepsAffinityAndSpreadsLoad() {
        List<Worker> workers = bench.add(300, Bench.profile(Mode.EVENTS));
        String system = words(0, 100);
        for (int seed = 1; seed <= 900; seed++) {
            Decision first = bench.serve(chat(system, words(seed, 300)));
            assertThat(bench.workerOf(bench.route(chat(system, words(seed, 300), "Yes", "Go on"))))
                    .isSameAs(bench.workerOf(first));
            bench.pass(Duration.ofMillis(20));
        }
        assertThat(workers).map(worker -> worker.load().activeRequests()).allMatch(requests -> requests <= 12);
    }

    @Test
    void anAdapterGoesWhereASlotIsFree() {
        WorkerProfile withAdapters = new WorkerProfile(
                Engines.VLLM, List.of("m"), Set.of("a", "b", "c"), PROFILE.tokens(), 16, 1 << 20, false);
        bench.add(3, withAdapters).forEach(worker -> worker.adapters().reported(List.of(), 1));
        Set<Worker> used = new HashSet<>();
        for (String adapter : List.of("a", "b", "c")) {
            // The idlest by its prompts would be the first, whose one slot is taken.
            bench.fleet.workers().stream()
                    .filter(worker -> !used.contains(worker))
                    .forEach(worker -> worker.load().book(5000, 0, 0, false, bench.time.nanoTime()));
            used.add(bench.workerOf(bench.route(chat("Be brief.", "Hello").replace("\"m\"", "\"" + adapter + "\""))));
        }
        assertThat(used).hasSize(3);
    }

    @Test
    void aRequestGivesUpOnAModelThatNeverGetsAWorker() {
        Bench declaring =
                new Bench(new SteeringSettings(false, 2, PrefillSettings.SIDECAR, Map.of("m", Duration.ofSeconds(90))));
        CompletableFuture<Decision> leaves = declaring.submit(Bench.CHAT, chat("Be brief.", "Hello"));
        CompletableFuture<Decision> stays = declaring.submit(Bench.CHAT, chat("Be brief.", "Hello"));
        leaves.cancel(false);
        declaring.pass(Duration.ofSeconds(89));
        assertThat(declaring.router.demand()).containsExactly(new ModelDemand("m", 0, 1, false));

        declaring.pass(Duration.ofSeconds(1));
        assertThat(stays.getNow(null).reason()).isEqualTo(Reason.NO_HEALTHY_WORKER);
        assertThat(declaring.router.demand()).containsExactly(new ModelDemand("m", 0, 0, true));
    }

    @Test
    void aRequestThatWaitsOutlivesAChangeOfClasses() {
        Queues queues = new Queues(1, Queues.rules("old", PolicyClass.Order.FCFS));
        Placement running = queues.occupy();
        CompletableFuture<Decision> waiting = queues.submit(100);

        for (String name : List.of("new", "newer")) {
            queues.bench.router.reconfigure(RoutingSettings.of(
                    PolicyName.LMETRIC, Queues.settings(Queues.flat(Queues.rules(name, PolicyClass.Order.FCFS)))));
        }
        assertThat(queues.bench.router.hasQueuedRequests()).isTrue();
        queues.end(running);

        assertThat(waiting.getNow(null).policyClass()).isEqualTo("newer");
        queues.end(waiting.join().placement());
        assertThat(queues.submit(100).getNow(null).policyClass()).isEqualTo("newer");
    }
}
