package io.warmpath.e2e.faults;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.e2e.harness.Client;
import io.warmpath.e2e.harness.Deployment;
import io.warmpath.gateway.BodyMode;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Plays each schedule twice at the same time, on two sets of workers: through Envoy with Warmpath, and through Envoy alone.
 * docs/contribute/testing.md gives the method.
 */
record Comparison(List<Result> results) {
    record Result(Schedule schedule, int withWarmpath, int alone, int misplaced) {
        /** Which requests meet a fault in its first second is chance, in both arms. */
        int noiseMargin() {
            return Math.max(5, schedule.requests().size() / 100);
        }

        @Override
        public String toString() {
            return "seed %d: of %d requests, %d fail with Warmpath and %d without; %s"
                    .formatted(
                            schedule.seed(),
                            schedule.requests().size(),
                            withWarmpath,
                            alone,
                            schedule.episodes().stream()
                                    .map(Schedule.Episode::fault)
                                    .toList());
        }
    }

    static List<Result> run(IntStream seeds, int seconds, BodyMode mode, int prefillers) throws Exception {
        List<Trial> with = new ArrayList<>();
        List<Trial> alone = new ArrayList<>();
        ScheduledExecutorService clock = Executors.newScheduledThreadPool(2);
        ExecutorService clients = Executors.newCachedThreadPool();
        try {
            for (int seed : seeds.toArray()) {
                with.add(new Trial(Schedule.of(seed, seconds, prefillers), "with"));
                alone.add(new Trial(Schedule.of(seed, seconds, prefillers), "alone"));
            }
            try (Deployment steered = deploy(with);
                    Deployment unsteered = deploy(alone)) {
                Client plain = unsteered.envoyAlone().client();
                unsteered.server().close();
                steered.awaitUsable(
                        with.stream().flatMap(trial -> trial.names().stream()).toList());
                Client throughWarmpath = steered.client(mode);
                Stream.concat(
                                with.stream().map(trial -> trial.play(throughWarmpath, clock, clients)),
                                alone.stream().map(trial -> trial.play(plain, clock, clients)))
                        .toList()
                        .forEach(CompletableFuture::join);
                assertThat(steered.metrics().sumOrZero("warmpath_prefill_legs_total", "result", "ok") > 0)
                        .isEqualTo(prefillers > 0);
                assertThat(steered.server().log()).doesNotContain("\tat ");
            }
            return IntStream.range(0, with.size())
                    .mapToObj(i -> new Result(
                            with.get(i).schedule,
                            with.get(i).failed(),
                            alone.get(i).failed(),
                            with.get(i).misplaced()))
                    .toList();
        } finally {
            clock.shutdownNow();
            clients.shutdownNow();
            Stream.concat(with.stream(), alone.stream()).forEach(Trial::close);
        }
    }

    private static Deployment deploy(List<Trial> trials) throws Exception {
        boolean isSplit = trials.get(0).schedule.prefillersPerModel() > 0;
        return new Deployment.Setup(trials.stream().map(Trial::poolEntry).collect(joining("", "pools:\n", "")))
                .routing(isSplit ? "prefill_exchange: direct, remote_prefill_tokens: 1" : "")
                .start();
    }

    void assertWarmpathIsNeverWorse() {
        results.forEach(System.out::println);
        int with = results.stream().mapToInt(Result::withWarmpath).sum();
        int alone = results.stream().mapToInt(Result::alone).sum();
        System.out.printf("In all, %d fail with Warmpath and %d without.%n", with, alone);
        assertThat(results.stream()
                        .flatMap(result -> result.schedule().episodes().stream())
                        .map(Schedule.Episode::fault))
                .containsAll(EnumSet.complementOf(EnumSet.of(Fault.NONE)));
        assertThat(results).allMatch(result -> result.misplaced() == 0, "none reached another model's worker");
        assertThat(results)
                .allMatch(result -> result.withWarmpath() <= result.alone() + result.noiseMargin(), "no worse");
        assertThat(2 * with).as("twice the failures with Warmpath").isLessThanOrEqualTo(alone);
    }
}
