package io.warmpath.router;

import static io.warmpath.router.Bench.chat;
import static io.warmpath.router.Bench.profile;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Reason;
import io.warmpath.engine.registry.Engines;
import io.warmpath.fleet.Health;
import io.warmpath.fleet.TokenSource;
import io.warmpath.fleet.Worker;
import io.warmpath.fleet.WorkerId;
import io.warmpath.fleet.WorkerProfile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadRequestTest {
    private static final String BODY = chat("Be brief.", "Hello");

    private final Bench bench = new Bench(false);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /v1/chat/completions | {"model":"other","messages":[                                        | MALFORMED_JSON
            /v1/chat/completions | {"model":"other","messages":7}                                       | INVALID_REQUEST
            /v1/completions      | {"model":"other","prompt":"a\\ud800b"}                               | INVALID_TEXT
            /v1/rerank           | {"documents":[{"model":"m"}],"model":"other"}                        | UNKNOWN_PATH
            """)
    void isPlacedByLoadOnAWorkerOfItsModel(String path, String body, Reason reason) {
        bench.add(4, profile(Mode.EVENTS));
        List<Worker> others = bench.add(2, profile("other", new TokenSource.Local(Bench.REAL), true));
        for (int i = 0; i < 4; i++) {
            Decision decision = bench.route(path, body);
            assertThat(decision.reason()).isEqualTo(reason);
            assertThat(decision.mode()).isEqualTo(Mode.NONE);
        }
        assertThat(others).allMatch(worker -> worker.load().activeRequests() == 2);
    }

    @Test
    void deepNestingAndARaisingTemplateAreNamed(@TempDir Path folder) throws IOException {
        Path template = Files.writeString(folder.resolve("t.jinja"), "{{ raise_exception('no') }}");
        bench.add(1, profile("m", new TokenSource.Local(Bench.encoder(template)), false));

        assertThat(bench.route(BODY).reason()).isEqualTo(Reason.TEMPLATE_ERROR);
        assertThat(bench.route("{\"messages\":" + "[".repeat(100_000)).reason()).isEqualTo(Reason.TOO_DEEP);
        assertThat(bench.activeRequests()).isEqualTo(2);
    }

    @Test
    void anUnknownModelIsRefusedOnlyOnFreshAndWholeEvidence() {
        bench.add(2, profile(Mode.TOKENS));
        String body = BODY.replace("\"m\"", "\"nobody\"");
        Decision refused = bench.route(body);
        assertThat(refused.reason()).isEqualTo(Reason.UNKNOWN_MODEL);
        assertThat(refused.model()).isEmpty();

        bench.time.advance(Duration.ofSeconds(7));
        assertThat(bench.route(body).reason()).isEqualTo(Reason.STALE_VIEW);

        bench.pass(Duration.ZERO);
        bench.fleet.add(WorkerId.of("10.0.0.9:8000"));
        assertThat(bench.route(body).reason()).isEqualTo(Reason.STALE_VIEW);
    }

    @Test
    void noHealthyWorkerIsRefusedOnlyOnFreshEvidence() {
        bench.add(2, profile(Mode.TOKENS))
                .forEach(worker -> worker.reportHealth(Health.FAILING, bench.time.nanoTime()));
        assertThat(bench.route(BODY).reason()).isEqualTo(Reason.NO_HEALTHY_WORKER);

        bench.time.advance(Duration.ofSeconds(7));
        Decision stale = bench.route(BODY);
        assertThat(stale.reason()).isEqualTo(Reason.STALE_VIEW);
        assertThat(stale.placement())
                .as("one of the model's last known workers")
                .isNotNull();
    }

    @Test
    void sglangAnswersToAnyNameAndToAdaptersAfterAColon() {
        bench.add(1, new WorkerProfile(Engines.SGLANG, List.of("m"), Set.of(), new TokenSource.Missing(), 1, 0, false));

        assertThat(bench.fleet.workersFor("anything").model()).isEqualTo("m");
        assertThat(bench.fleet.workersFor("m:sql").adapter()).isEqualTo("sql");
    }

    @Test
    void aBusyOrFullPoolStillPlaces() {
        bench.add(1, profile(Mode.TOKENS));
        Queue<Runnable> queued = new ArrayDeque<>();
        bench.heavyWork = queued::add;
        CompletableFuture<Decision> waiting = bench.submit(Bench.CHAT, BODY);
        bench.time.advance(Duration.ofSeconds(1));
        assertThat(waiting.getNow(null).reason()).isEqualTo(Reason.DEADLINE);
        queued.remove().run();

        bench.heavyWork = task -> {
            throw new RejectedExecutionException();
        };
        assertThat(bench.route(BODY).reason()).isEqualTo(Reason.OVERLOADED);
        assertThat(bench.activeRequests()).isEqualTo(2);
    }

    @Test
    void aWorkerThatGivesNoTokensDoesNotHoldTheRequest() {
        bench.add(1, profile("m", new TokenSource.Remote("m"), false));
        CompletableFuture<int[]> silent = new CompletableFuture<>();
        bench.workerTokenizer = (worker, api, body, mayUseTokenizeApi) -> silent;
        CompletableFuture<Decision> waiting = bench.submit(Bench.CHAT, BODY);
        bench.time.advance(Duration.ofSeconds(1));
        assertThat(waiting.getNow(null).reason()).isEqualTo(Reason.DEADLINE);
        assertThat(silent).isCancelled();

        bench.workerTokenizer =
                (worker, api, body, mayUseTokenizeApi) -> CompletableFuture.failedFuture(new IOException());
        assertThat(bench.route(BODY).reason()).isEqualTo(Reason.WORKER_TOKENIZER_ERROR);
    }

    @Test
    void whatAWorkerCannotTokenizeKeepsItsAffinityByText() {
        bench.add(4, profile("m", new TokenSource.Remote("m"), false));
        bench.workerTokenizer =
                (worker, api, body, mayUseTokenizeApi) -> CompletableFuture.failedFuture(new IOException());
        for (int i = 0; i < 6; i++) {
            String body = "{\"model\":\"m\",\"input\":\"" + (i + " a long question").repeat(200) + "\"}";
            Decision first = bench.route("/v1/responses", body);
            first.placement().responded(200);
            first.placement().firstOutput();
            first.placement().close();
            Decision second = bench.route("/v1/responses", body);
            assertThat(second.mode()).isEqualTo(Mode.TEXT);
            assertThat(second.cachedTokens()).isGreaterThan(second.promptTokens() / 2);
            assertThat(second.placement().address()).isEqualTo(first.placement().address());
            second.placement().close();
        }
    }
}
