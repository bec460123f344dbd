package io.warmpath.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.warmpath.testing.Assets;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The library, through its public API alone. */
class ManagedRouterTest {
    private static final String A = "10.0.0.1:8000";
    private static final String B = "10.0.0.2:8000";
    private static final int[] PROMPT = IntStream.range(0, 65).toArray();
    private static final long[] HASHES = {11, 12, 13, 14};

    private final ManagedRouter router =
            Router.builder().executor(Runnable::run).build();
    private final WorkerHandle a = router.addWorker(WorkerSpec.of(A, "m").withAdapters(Set.of("lora")));
    private final WorkerHandle b = router.addWorker(WorkerSpec.of(B, "m").withAdapters(Set.of("lora")));

    @AfterEach
    void close() {
        router.close();
    }

    /** The worker never answers, so the request leaves no trace. */
    private static Decision ask(Router router, RouteRequest request) {
        Decision decision = router.submit(request).join();
        if (decision.placement() != null) {
            decision.placement().close();
        }
        return decision;
    }

    private Decision ask(String model) {
        return ask(router, RouteRequest.ofTokens(PROMPT).forModel(model));
    }

    private static void store(WorkerHandle worker, String adapter) {
        worker.blocksStored(HASHES, OptionalLong.empty(), Arrays.copyOf(PROMPT, 64), adapter);
    }

    @Test
    void followsKvEvents() {
        store(b, null);
        Decision stored = ask("m");
        b.blocksRemoved(new long[] {13, 14});
        Decision halved = ask("m");
        b.blocksStored(new long[] {13}, OptionalLong.of(12), Arrays.copyOfRange(PROMPT, 32, 48), null);
        Decision extended = ask("m");
        b.allBlocksCleared();

        assertThat(stored.placement().address()).isEqualTo(B);
        assertThat(stored.mode()).isEqualTo(Mode.EVENTS);
        assertThat(List.of(stored, halved, extended, ask("m")))
                .map(Decision::cachedTokens)
                .containsExactly(64, 32, 48, 0);
    }

    @Test
    void anAdaptersBlocksAreItsOwn() {
        store(a, "lora");

        assertThat(ask("lora").cachedTokens()).isEqualTo(64);
        assertThat(ask("m").cachedTokens()).isZero();
    }

    @Test
    void followsHealthAndMembership() {
        store(b, null);
        b.setHealthy(false);
        assertThat(ask("m").placement().address()).isEqualTo(A);
        b.setHealthy(true);
        assertThat(ask("m").placement().address()).isEqualTo(B);

        b.remove();
        b.remove();
        store(b, null);
        assertThat(ask("m").placement().address()).isEqualTo(A);
        a.setHealthy(false);
        assertThat(ask("m").reason()).isEqualTo(Reason.NO_HEALTHY_WORKER);
        router.addWorker(WorkerSpec.of(B, "m"));
        assertThat(ask("m").cachedTokens()).isZero();
    }

    @Test
    void theOutcomeSaysWhatToDo() {
        assertThat(ask("m").outcome()).isEqualTo(Decision.Outcome.ROUTE);
        assertThat(ask("other").outcome()).isEqualTo(Decision.Outcome.REFUSE);
        a.remove();
        b.remove();
        assertThat(ask("m").outcome()).isEqualTo(Decision.Outcome.PASS_THROUGH);
    }

    @Test
    void withoutATokenizerABodyIsComparedAsText() {
        RouteRequest request =
                RouteRequest.of("/v1/completions", UTF_8.encode("{\"prompt\":\"" + "word ".repeat(200) + "\"}"));
        try (Placement first = router.submit(request).join().placement()) {
            first.responded(200);
        }

        Decision second = ask(router, request);

        assertThat(second.mode()).isEqualTo(Mode.TEXT);
        assertThat(second.reason()).isEqualTo(Reason.PREFIX);
    }

    @Test
    void aFixedRouterTokenizes() throws IOException {
        RouteRequest request =
                RouteRequest.of("/v1/completions", UTF_8.encode("{\"model\":\"m\",\"prompt\":\"Hello world\"}"));
        try (FixedRouter fixed = FixedRouter.over("m", Assets.tokenizer("smollm2"), List.of(A, A, B))) {
            Decision decision = ask(fixed, request);

            assertThat(decision.mode()).isEqualTo(Mode.TOKENS);
            assertThat(decision.promptTokens()).isEqualTo(2);
        }
    }

    private record Own(String name, ToIntFunction<List<? extends Candidate>> choice) implements Policy {
        @Override
        public int choose(List<? extends Candidate> candidates, RandomGenerator random) {
            return choice.applyAsInt(candidates);
        }
    }

    private static Decision askPolicy(ToIntFunction<List<? extends Candidate>> choice) {
        try (ManagedRouter own = Router.builder().policy(new Own("own", choice)).build()) {
            store(own.addWorker(WorkerSpec.of(A, "m")), null);
            own.addWorker(WorkerSpec.of(B, "m").withRank(3));
            return ask(own, RouteRequest.ofTokens(PROMPT));
        }
    }

    @Test
    void aPolicyOfOnesOwnSeesTheCandidatesAndIsObeyed() {
        List<String> seen = new ArrayList<>();

        Decision decision = askPolicy(candidates -> {
            candidates.forEach(
                    each -> seen.add(each.address() + " " + each.cachedTokens() + "/" + each.promptTokens()));
            return 1;
        });

        assertThat(seen).containsExactly(A + " 64/65", B + " 0/65");
        assertThat(decision.placement().address()).isEqualTo(B);
        assertThat(decision.placement().rank()).hasValue(3);
    }

    @Test
    void aFaultyPolicyStillLeavesTheRequestAWorker() {
        List<Decision> decisions =
                List.of(askPolicy(candidates -> 2), askPolicy(candidates -> -1), askPolicy(candidates -> {
                    candidates.clear();
                    return 0;
                }));

        assertThat(decisions)
                .allMatch(decision ->
                        decision.outcome() == Decision.Outcome.ROUTE && decision.reason() == Reason.INTERNAL_ERROR);
    }

    @Test
    void mistakesAreNamed() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> router.addWorker(WorkerSpec.of(A, "m")))
                .withMessageContaining(A);
        assertThatIllegalArgumentException()
                .isThrownBy(() ->
                        router.addWorker(WorkerSpec.of("10.0.0.3:8000", "m").withEngine("tgi")))
                .withMessageContaining("SGLang");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Router.builder().policy("fastest"))
                .withMessageContaining("round-robin");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> a.blocksStored(HASHES, OptionalLong.empty(), PROMPT, null))
                .withMessage("4 blocks of 16 cannot have 65 tokens");
    }
}
