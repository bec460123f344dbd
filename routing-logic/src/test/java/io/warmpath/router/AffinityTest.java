package io.warmpath.router;

import static io.warmpath.router.Bench.chat;
import static io.warmpath.router.Bench.profile;
import static io.warmpath.router.Bench.with;
import static io.warmpath.router.Bench.words;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.api.Reason;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class AffinityTest {
    private static final String SYSTEM = words(-1, 100);

    private final Bench bench = new Bench(false);

    @ParameterizedTest
    @EnumSource(names = {"EVENTS", "TOKENS", "TEXT"})
    void chatsThatShareOnlyTheirSystemPromptEachFollowTheirOwn(Mode mode) {
        bench.add(4, profile(mode));
        List<Decision> firsts = IntStream.range(0, 20)
                .mapToObj(i -> bench.route(chat(SYSTEM, words(i, 400))))
                .toList();
        Map<Integer, Worker> homes = new HashMap<>();
        for (int i = 0; i < 20; i++) {
            homes.put(i, bench.workerOf(bench.serve(chat(SYSTEM, words(i, 400)))));
        }
        firsts.forEach(first -> first.placement().close());
        bench.pass(Duration.ofSeconds(5));

        assertThat(Set.copyOf(homes.values())).hasSize(4);
        homes.forEach((i, home) -> {
            Decision second = bench.serve(chat(SYSTEM, words(i, 400), "Yes.", "Why?"));
            assertThat(bench.workerOf(second)).isSameAs(home);
            assertThat(second.mode()).isEqualTo(mode);
            assertThat(second.reason()).isEqualTo(Reason.PREFIX);
            assertThat(second.cachedTokens()).isGreaterThan(second.promptTokens() * 9 / 10);
        });
    }

    @Test
    void theSecondOfTwoEqualPromptsGoesToTheFirstsRank() {
        bench.add(new WorkerId("10.0.0.1:8000", OptionalInt.of(0)), profile(Mode.EVENTS));
        bench.add(new WorkerId("10.0.0.1:8000", OptionalInt.of(1)), profile(Mode.EVENTS));
        Set<OptionalInt> used = new HashSet<>();
        for (int i = 0; i < 12; i++) {
            String body = chat(words(i, 200), "Hello");
            OptionalInt rank = bench.serve(body).placement().rank();
            bench.pass(Duration.ofSeconds(3));
            Placement second = bench.serve(body).placement();
            assertThat(second.rank()).isEqualTo(rank);
            assertThat(second.fallbacks()).isEmpty();
            used.add(rank);
        }
        assertThat(used).hasSize(2);
    }

    @ParameterizedTest
    @EnumSource(names = {"EVENTS", "TOKENS", "TEXT"})
    void saltsAndAdaptersDoNotMatchTheBaseModel(Mode mode) {
        bench.add(1, profile(mode));
        String body = chat(SYSTEM, "Hello");
        bench.serve(body);

        assertThat(bench.route(with("\"cache_salt\":\"a\"", body)).cachedTokens())
                .isZero();
        assertThat(bench.route(with("\"cache_salt\":\"b\"", body)).cachedTokens())
                .isZero();
        assertThat(bench.route(body.replace("\"m\"", "\"lora\"")).cachedTokens())
                .isZero();
        assertThat(bench.route(with("\"cache_salt\":\"a\"", body)).cachedTokens())
                .isPositive();
    }

    @Test
    void aListAsThePromptAndAStringAsTheStopAreRoutedByCache() {
        bench.add(4, profile(Mode.TOKENS));
        String body = "{\"model\":\"m\",\"stop\":\"x\",\"prompt\":[\"" + words(1, 200) + "\"]}";
        Decision first = bench.route("/v1/completions", body);
        first.placement().responded(200);
        first.placement().close();
        Decision second = bench.route("/v1/completions", body);

        assertThat(second.reason()).isEqualTo(Reason.PREFIX);
        assertThat(bench.workerOf(second)).isSameAs(bench.workerOf(first));
    }

    @Test
    void theLastTokenIsNeverCached() {
        bench.add(1, profile(Mode.TOKENS));
        String body = "{\"prompt\":" + IntStream.range(0, 32).boxed().toList() + "}";
        bench.route("/v1/completions", body);

        assertThat(bench.route("/v1/completions", body).cachedTokens()).isEqualTo(16);
    }

    @ParameterizedTest
    @ValueSource(strings = {"\"\"", "\"Hi\""})
    void aPromptShorterThanABlockIsPlacedByLoad(String prompt) {
        List<Worker> workers = bench.add(4, profile(Mode.EVENTS));
        for (int i = 0; i < 8; i++) {
            Decision decision = bench.route("/v1/completions", "{\"model\":\"\",\"prompt\":" + prompt + "}");
            assertThat(decision.cachedTokens()).isZero();
        }
        assertThat(workers).allMatch(worker -> worker.load().activeRequests() == 2);
    }

    @Test
    void anEmptyEventIndexFallsToTokensAndNoBlockSizeMeansSixteen() {
        TokenSource tokens = new TokenSource.Local(Bench.REAL);
        Worker worker = bench.add(1, new WorkerProfile(Engines.VLLM, List.of("m"), Set.of(), tokens, 0, 0, true))
                .get(0);

        assertThat(worker.blockSize()).isEqualTo(16);
        assertThat(bench.serve(chat(SYSTEM, "Hello")).mode()).isEqualTo(Mode.TOKENS);
        assertThat(bench.serve(chat(SYSTEM, "Hello")).mode()).isEqualTo(Mode.EVENTS);
    }

    @Test
    void whatEventsEvictedIsNotCreditedBecauseWeOnceSentIt() {
        Worker worker = bench.add(1, profile(Mode.EVENTS)).get(0);
        bench.serve(chat(SYSTEM, "Hello"));
        bench.serve(chat(SYSTEM, "Hello"));
        worker.blocks().clear();
        bench.dropSilently(worker);
        bench.serve(chat(words(7, 100), "Hello"));
        bench.pass(Duration.ofSeconds(3));

        assertThat(bench.route(chat(SYSTEM, "Hello")).cachedTokens()).isZero();
    }

    @Test
    void aRestartForgetsWhatWasSent() {
        Worker worker = bench.add(1, profile(Mode.TOKENS)).get(0);
        bench.serve(chat(SYSTEM, "Hello"));
        assertThat(bench.serve(chat(SYSTEM, "Hello")).cachedTokens()).isPositive();
        worker.restarted();

        assertThat(bench.route(chat(SYSTEM, "Hello")).cachedTokens()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"TOKENS", "TEXT"})
    void theApproximateModesForgetWhatCannotFit(Mode mode) {
        bench.add(
                1,
                new WorkerProfile(
                        Engines.VLLM, List.of("m"), Set.of(), profile(mode).tokens(), 16, 1000, false));
        for (int i = 0; i < 6; i++) {
            bench.serve(chat(words(i, 300), "Hello"));
        }
        assertThat(bench.route(chat(words(5, 300), "Hello")).cachedTokens()).isGreaterThan(250);
        assertThat(bench.route(chat(words(0, 300), "Hello")).cachedTokens()).isZero();
    }

    @Test
    void aSecondImageTurnMatchesPastTheImageAndAnotherImageDoesNot(@TempDir Path folder) throws IOException {
        Path template = Files.writeString(folder.resolve("vision.jinja"), """
                {% for m in messages %}{% for part in m.content %}
                {{ part.text if part.type == 'text' else '<|im_start|>' }}{% endfor %}{% endfor %}""");
        bench.add(1, profile("m", new TokenSource.Local(Bench.encoder(template)), false));
        Function<String, String> looking = image -> """
                {"messages":[{"role":"user","content":[{"type":"text","text":"%s"},
                {"type":"image_url","image_url":{"url":"data:image/png;base64,%s"}},{"type":"text","text":"%s"}]}]}""".formatted(words(1, 100), image, words(2, 400));
        bench.route(looking.apply("AAAA"));

        assertThat(bench.route(looking.apply("AAAA")).cachedTokens()).isGreaterThan(480);
        assertThat(bench.route(looking.apply("BBBB")).cachedTokens()).isEqualTo(96);
    }

    @Test
    void storedResponsesAreFoundAgain() {
        bench.add(8, profile(Mode.TOKENS));
        Placement first = bench.route("/v1/responses", "{\"input\":\"Hello\"}").placement();
        assertThat(first.wantsResponseWatched()).isTrue();
        first.responded(200);
        first.responseStored("resp_1");

        assertThat(List.of(
                        bench.route("/v1/responses", "{\"input\":\"And?\",\"previous_response_id\":\"resp_1\"}"),
                        bench.route("/v1/responses/resp_1?stream=true", ""),
                        bench.route("/v1/responses/resp_1/cancel", ""),
                        bench.route("/v1/responses/resp_1/cancel", "{}")))
                .allSatisfy(later -> {
                    assertThat(later.reason()).isEqualTo(Reason.STORED_RESPONSE);
                    assertThat(later.placement().address()).isEqualTo(first.address());
                });
        assertThat(bench.route("/v1/responses/resp_2", "").reason()).isEqualTo(Reason.NO_BODY);
    }

    @Test
    void aModelWithItsOwnEncoderIsTokenizedByAWorker() {
        bench.add(4, profile("m", new TokenSource.Remote("m"), true));
        Decision first = bench.serve(chat(SYSTEM, "Hello"));
        Decision second = bench.serve(chat(SYSTEM, "Hello", "Hi.", "Why?"));

        assertThat(second.mode()).isEqualTo(Mode.EVENTS);
        assertThat(second.cachedTokens()).isEqualTo(first.promptTokens() / 16 * 16);
    }

    @Test
    void withImagesAWorkersTokensGiveWayToOurOwnRecord() {
        Worker worker =
                bench.add(1, profile("m", new TokenSource.Remote("m"), true)).get(0);
        bench.serve(chat(SYSTEM, "This brings its first events."));
        bench.workerTokenizer = (id, api, bytes, mayUseTokenizeApi) -> {
            throw new AssertionError("the worker would fetch the image");
        };
        String body = chat("Be brief.", "IMAGE", "A loaf.", words(1, 400))
                .replace("\"IMAGE\"", "[{\"type\":\"image_url\",\"image_url\":{\"url\":\"a.png\"}}]");

        bench.serve(body);
        Decision again = bench.serve(body);
        Decision other = bench.serve(body.replace("a.png", "b.png"));

        assertThat(worker.hasEvents()).isTrue();
        assertThat(again.cachedTokens()).isGreaterThan(again.promptTokens() * 9 / 10);
        assertThat(other.cachedTokens()).isZero();
    }
}
