package io.warmpath.policy;

import static io.warmpath.policy.Offered.idle;
import static io.warmpath.policy.Offered.worker;
import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.settings.PolicyName;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.DoubleFunction;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class WarmpathPolicyTest {
    private static int[] winners(WorkerCandidate... candidates) {
        return Offered.winners(PolicyName.WARMPATH, candidates);
    }

    private static WorkerCandidate forLongPrompt(Consumer<Offered> changes) {
        return worker(changes.andThen(w -> w.prompt = 10_000));
    }

    @Test
    void inAnIdleFleetAHitIsWorthAQueueOfTwoAndAHalfTimesItsLength() {
        IntFunction<WorkerCandidate> warm = queued -> forLongPrompt(w -> {
            w.gpu = 9000;
            w.queued = queued;
        });
        assertThat(winners(forLongPrompt(w -> {}), warm.apply(22_400))).containsExactly(1);
        assertThat(winners(forLongPrompt(w -> {}), warm.apply(22_600))).containsExactly(0);
    }

    @Test
    void theFasterOrLessCrowdedWorkerWinsAndTiesAreShared() {
        assertThat(winners(worker(w -> w.speed = 5000), idle())).containsExactly(1);
        assertThat(winners(idle(), worker(w -> w.requests = 1), idle())).containsExactly(0, 2);
    }

    @Test
    void aWorkerWithNoKvRoomIsAvoidedEvenForAHit() {
        IntFunction<WorkerCandidate> warm = active -> forLongPrompt(w -> {
            w.gpu = 9000;
            w.capacity = 100_000;
            w.active = active;
        });
        assertThat(winners(forLongPrompt(w -> {}), warm.apply(80_000))).containsExactly(1);
        assertThat(winners(forLongPrompt(w -> {}), warm.apply(99_000))).containsExactly(0);
    }

    @Test
    void aNewConversationAvoidsIdleOnesEvenAtThePriceOfARequestMore() {
        WorkerCandidate fullOfIdle = forLongPrompt(w -> w.recent = 0.9);

        assertThat(winners(fullOfIdle, forLongPrompt(w -> {
                    w.recent = 0.2;
                    w.requests = 1;
                })))
                .containsExactly(1);
        assertThat(winners(fullOfIdle, forLongPrompt(w -> {
                    w.recent = 0.85;
                    w.requests = 1;
                })))
                .containsExactly(0);
    }

    @Test
    void aRequestWithoutAPromptIgnoresIdleConversations() {
        assertThat(winners(
                        worker(w -> {
                            w.prompt = 0;
                            w.recent = 1;
                        }),
                        worker(w -> {
                            w.prompt = 0;
                            w.requests = 1;
                        })))
                .containsExactly(0);
    }

    @Test
    void aDeepHitIsWorthMoreOnAWorkerThatDepthSlows() {
        DoubleFunction<int[]> withDepthCost =
                cost -> winners(forLongPrompt(w -> w.depthCost = cost), forLongPrompt(w -> {
                    w.depthCost = cost;
                    w.gpu = 9000;
                    w.queued = 25_000;
                }));

        assertThat(withDepthCost.apply(0)).containsExactly(0);
        assertThat(withDepthCost.apply(1e-4)).containsExactly(1);
    }

    @Test
    void aPrefixIsCopiedWhenManyShareIt() {
        IntFunction<WorkerCandidate> holder = sharers -> forLongPrompt(w -> {
            w.gpu = 9000;
            w.running = 9000;
            w.sharers = sharers;
            w.requests = 30;
        });
        assertThat(winners(forLongPrompt(w -> {}), holder.apply(1))).containsExactly(1);
        assertThat(winners(forLongPrompt(w -> {}), holder.apply(30))).containsExactly(0);
    }

    @Test
    void anEmptyNewWorkerTakesColdPromptsOnlyWhileItsQueueIsShort() {
        List<WorkerCandidate> busy = Collections.nCopies(7, forLongPrompt(w -> w.requests = 200));
        IntFunction<int[]> withQueue =
                queued -> winners(Stream.concat(Stream.of(forLongPrompt(w -> w.queued = queued)), busy.stream())
                        .toArray(WorkerCandidate[]::new));

        // The prompt weighs about 47,500 tokens: times 1.23 on a busy worker, and with the queue, times 0.5 on the new
        // one.
        assertThat(withQueue.apply(68_000)).containsExactly(0);
        assertThat(withQueue.apply(71_000)).doesNotContain(0);
    }
}
