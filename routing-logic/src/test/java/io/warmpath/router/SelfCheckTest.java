package io.warmpath.router;

import static io.warmpath.router.Bench.chat;
import static io.warmpath.router.Bench.profile;
import static io.warmpath.router.Bench.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerLoad;
import io.warmpath.prompt.PromptEncoder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SelfCheckTest {
    private static PromptEncoder upgraded;

    private Bench bench = new Bench(true);

    @BeforeAll
    static void loadAnotherTemplate(@TempDir Path folder) throws IOException {
        upgraded = Bench.encoder(Files.writeString(
                folder.resolve("t.jinja"), "{% for m in messages %}[{{ m.role }}] {{ m.content }}\n{% endfor %}"));
    }

    private void serveEverySecond(int seconds, Runnable before) {
        for (int i = 0; i < seconds; i++) {
            before.run();
            bench.serve(chat(words(1, 300), "Hello"));
            bench.pass(Duration.ofSeconds(1));
        }
    }

    @Test
    void anotherTemplateMovesAWorkerToTextAndAgreementBringsItBack() {
        Worker worker = bench.add(1, profile(Mode.EVENTS)).get(0);
        bench.engineEncoders.put(worker.id().address(), upgraded);
        serveEverySecond(3, () -> {});
        assertThat(worker.mode()).isEqualTo(Mode.EVENTS);
        serveEverySecond(1, () -> {});
        assertThat(worker.mode()).isEqualTo(Mode.TEXT);
        assertThat(bench.router.selfCheck().of(worker).tokenIds.recentShare()).isZero();

        bench.engineEncoders.clear();
        serveEverySecond(8, () -> {});
        assertThat(worker.mode()).isEqualTo(Mode.EVENTS);
    }

    @Test
    void usageAloneRevealsAnotherTemplate() {
        Worker worker = bench.add(1, profile(Mode.EVENTS)).get(0);
        bench.engineEncoders.put(worker.id().address(), upgraded);
        bench.workerTokenizer = (id, api, body, mayUseTokenizeApi) -> CompletableFuture.failedFuture(new IOException());
        serveEverySecond(4, () -> {});

        assertThat(worker.mode()).isEqualTo(Mode.TEXT);
        assertThat(bench.router.selfCheck().of(worker).cachedCount.differed()).isZero();
    }

    @Test
    void eventsThatMispredictMoveAWorkerToTokensAndBack() {
        Worker worker = bench.add(1, profile(Mode.EVENTS)).get(0);
        serveEverySecond(7, () -> bench.dropSilently(worker));
        assertThat(worker.mode()).isEqualTo(Mode.TOKENS);

        serveEverySecond(8, () -> {});
        assertThat(worker.mode()).isEqualTo(Mode.EVENTS);
    }

    @Test
    void aMissingCountIsNoEvidence() {
        Worker worker = bench.add(1, profile(Mode.EVENTS)).get(0);
        int tokens = bench.serve(chat(words(1, 300), "Hello")).promptTokens();
        for (int i = 0; i < 20; i++) {
            bench.pass(Duration.ofSeconds(1));
            try (Placement placement = bench.route(chat(words(1, 300), "Hello")).placement()) {
                placement.responded(200);
                placement.usage(i % 2 == 0 ? OptionalInt.of(tokens) : OptionalInt.empty(), OptionalInt.empty());
            }
        }
        assertThat(bench.router.selfCheck().of(worker).promptCount.differed()).isZero();
        assertThat(bench.router.selfCheck().of(worker).cachedCount.recentShare())
                .isNaN();
        assertThat(worker.mode()).isEqualTo(Mode.EVENTS);
    }

    @Test
    void theSampleIsSmallWhateverTheRate() {
        Worker worker = bench.add(1, profile(Mode.EVENTS)).get(0);
        for (int i = 0; i < 600; i++) {
            bench.serve(chat("Be brief.", "Hello"));
            bench.pass(Duration.ofMillis(100));
        }
        assertThat(bench.router.selfCheck().of(worker).tokenIds.agreed()).isEqualTo(8 + 52 / 5);
    }

    @ParameterizedTest
    @CsvSource({"1, 32", "3, 5"})
    void aWorkerOfUnusualSpeedIsSampledMoreOften(int timesSlower, int secondsApart) {
        List<Worker> workers = bench.add(2, profile(Mode.EVENTS));
        for (int i = 0; i < 40; i++) {
            WorkerLoad load = workers.get(i % 2).load();
            WorkerLoad.Booking booking = load.book(1700, 0, i, false, 0);
            load.firstToken(
                    booking,
                    true,
                    Duration.ofMillis(i % 2 == 0 ? 100 : 100L * timesSlower).toNanos());
            load.release(booking, 0);
        }

        serveEverySecond(108, () -> {});

        assertThat(workers.stream()
                        .mapToLong(worker ->
                                bench.router.selfCheck().of(worker).samples.passes())
                        .sum())
                .isEqualTo(8 + 100 / secondsApart);
    }

    @Test
    void newWorkersShareOneAllowanceOfSamples() {
        List<Worker> workers = bench.add(16, profile(Mode.EVENTS));
        for (int i = 0; i < 320; i++) {
            bench.serve(chat(words(i, 40), "Hello"));
            bench.pass(Duration.ofMillis(100));
        }

        long samples = workers.stream()
                .mapToLong(worker -> bench.router.selfCheck().of(worker).samples.passes())
                .sum();
        // A worker's first sample is taken even when the allowance is spent.
        assertThat(samples).isBetween(32L, 32L + 320 / 32 + workers.size());
    }

    @Test
    void turnedOffItAsksNothingAndChangesNothing() {
        bench = new Bench(false);
        Worker worker = bench.add(1, profile(Mode.EVENTS)).get(0);
        bench.engineEncoders.put(worker.id().address(), upgraded);
        serveEverySecond(10, () -> {});

        assertThat(worker.mode()).isEqualTo(Mode.EVENTS);
        assertThat(bench.router.selfCheck().of(worker).tokenIds.recentShare()).isNaN();
    }

    @ParameterizedTest
    @ValueSource(strings = {"another template, configured", "another template, unannounced", "no events"})
    void bothHalvesOfAFleetInMidUpgradeKeepTheirAffinity(String change) {
        bench.add(2, profile(Mode.EVENTS));
        boolean configured = change.endsWith("configured");
        boolean events = !change.equals("no events");
        List<Worker> changed =
                bench.add(2, profile("m", new TokenSource.Local(configured ? upgraded : Bench.REAL), events));
        if (events) {
            changed.forEach(worker -> bench.engineEncoders.put(worker.id().address(), upgraded));
        }
        Map<Integer, Worker> homes = new HashMap<>();
        for (int i = 0; i < 100; i++) {
            // Load that stays spreads new chats over all four.
            Worker home = bench.workerOf(bench.serve(chat(words(i, 300), "Hello")));
            home.load().book(0, 0, i, false, bench.time.nanoTime());
            bench.pass(Duration.ofSeconds(1));
            if (i >= 60) {
                homes.put(i, home);
            }
        }
        assertThat(Set.copyOf(homes.values())).hasSize(4);
        Mode expected = configured ? Mode.EVENTS : events ? Mode.TEXT : Mode.TOKENS;
        homes.forEach((i, home) -> {
            Decision second = bench.serve(chat(words(i, 300), "Hello", "Hi.", "Why?"));
            assertThat(bench.workerOf(second)).isSameAs(home);
            assertThat(second.mode()).isEqualTo(changed.contains(home) ? expected : Mode.EVENTS);
        });
    }
}
