package io.warmpath.policy;

import static io.warmpath.policy.Offered.idle;
import static io.warmpath.policy.Offered.winners;
import static io.warmpath.policy.Offered.wins;
import static io.warmpath.policy.Offered.worker;
import static io.warmpath.settings.PolicyName.CACHE_AWARE;
import static io.warmpath.settings.PolicyName.PREFIX_HASH;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.warmpath.settings.PolicyName;
import io.warmpath.settings.PolicySettings;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class KnownPoliciesTest {
    private static WorkerCandidate holding(int tokens, int requests) {
        return worker(w -> {
            w.gpu = tokens;
            w.requests = requests;
        });
    }

    @Test
    void cacheAwareTakesTheLongestMatchThenLoadThenTheSmallerIndex() {
        WorkerCandidate larger = worker(w -> {
            w.gpu = 32;
            w.indexed = 999;
        });
        assertThat(winners(CACHE_AWARE, holding(16, 0), holding(32, 9))).containsExactly(1);
        assertThat(winners(CACHE_AWARE, holding(32, 1), larger)).containsExactly(1);
        assertThat(winners(CACHE_AWARE, larger, holding(32, 0))).containsExactly(1);
        assertThat(winners(CACHE_AWARE, holding(0, 1), worker(w -> w.placements = 5), idle()))
                .containsExactly(2);
    }

    @Test
    void cacheAwareGoesByLoadWhenBothThresholdsTrip() {
        assertThat(winners(CACHE_AWARE, holding(32, 64), holding(0, 0))).containsExactly(0);
        assertThat(winners(CACHE_AWARE, holding(32, 65), holding(0, 0))).containsExactly(1);
        assertThat(winners(CACHE_AWARE, holding(32, 300), holding(0, 200))).containsExactly(0);
    }

    @Test
    void cacheAwareNeedsItsThresholdOnlyWithoutEvents() {
        IntFunction<WorkerCandidate> guessed = tokens -> worker(w -> {
            w.gpu = tokens;
            w.requests = 1;
            w.byEvents = false;
        });
        assertThat(winners(CACHE_AWARE, guessed.apply(48), idle())).containsExactly(1);
        assertThat(winners(CACHE_AWARE, guessed.apply(64), idle())).containsExactly(0);
    }

    @Test
    void prefixHashIgnoresLoadAndNeedsMoreThanHalf() {
        assertThat(winners(PREFIX_HASH, holding(96, 99), holding(82, 0), holding(96, 0)))
                .containsExactly(0, 2);
        assertThat(winners(PREFIX_HASH, holding(81, 0), idle())).containsExactly(0, 1);
    }

    @Test
    void kvCostMatchesHandComputedCosts() {
        WorkerCandidate warm = worker(w -> {
            w.gpu = 128;
            w.queued = 64;
            w.active = 320;
        });
        WorkerCandidate offloaded = worker(w -> {
            w.host = 64;
            w.disk = 64;
            w.running = 32;
        });
        KvCostPolicy plain = new KvCostPolicy(PolicySettings.KvCost.DEFAULTS);

        assertThat(plain.cost(warm, 0)).isEqualTo(36);
        assertThat(plain.cost(idle(), 0)).isEqualTo(20);
        assertThat(plain.cost(offloaded, 0)).isEqualTo(6 + 8);
        assertThat(new KvCostPolicy(new PolicySettings.KvCost(1, 1, 1, 0, 0.75, 0.25, 0)).cost(warm, 0))
                .isCloseTo(38.286, within(0.001));
        assertThat(winners(PolicyName.KV_COST, warm, idle())).containsExactly(1);
    }

    @Test
    void kvCostsTemperatureWeighsTheDearestByOneOverE() {
        PolicySettings warm = new PolicySettings.KvCost(1, 0, 1, 0, 0.75, 0.25, 1);

        assertThat(wins(warm, idle(), worker(w -> w.active = 999))[1] / 4000.0)
                .isCloseTo(1 / (1 + Math.E), within(0.02));
        assertThat(wins(warm, idle(), idle())[1] / 4000.0).isCloseTo(0.5, within(0.02));
    }

    @Test
    void theBaselines() {
        assertThat(winners(PolicyName.LMETRIC, idle(), holding(144, 8))).containsExactly(1);
        assertThat(winners(PolicyName.LMETRIC, idle(), holding(144, 10))).containsExactly(0);
        assertThat(winners(PolicyName.LEAST_REQUEST, holding(144, 1), idle(), idle()))
                .containsExactly(1, 2);
        assertThat(winners(PolicyName.ROUND_ROBIN, worker(w -> w.lastPlacement = 8), worker(w -> w.lastPlacement = 7)))
                .containsExactly(1);
    }
}
