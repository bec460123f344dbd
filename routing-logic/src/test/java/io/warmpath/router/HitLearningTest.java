package io.warmpath.router;

import static org.assertj.core.api.Assertions.assertThat;

import io.warmpath.api.Decision;
import io.warmpath.api.Mode;
import io.warmpath.api.Placement;
import io.warmpath.engine.CacheFeature;
import io.warmpath.fleet.Worker;
import io.warmpath.index.events.HitRule;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the self-check makes of hits that differ from the events. */
class HitLearningTest {
    private static final String BODY = Bench.chat(Bench.words(1, 600), "Hello");

    private final Bench bench = new Bench(true);
    private final Worker worker = bench.add(1, Bench.profile(Mode.EVENTS)).get(0);
    private final int wholeMatch = cache();

    private int cache() {
        bench.serve(BODY);
        return bench.serve(BODY).cachedTokens();
    }

    /** Returns the last prediction. */
    private int report(String body, int cachedTokens) {
        Decision decision = null;
        for (int i = 0; i < 12; i++) {
            bench.pass(Duration.ofMinutes(1));
            decision = bench.route(body);
            try (Placement placement = decision.placement()) {
                placement.usage(OptionalInt.of(decision.promptTokens()), OptionalInt.of(cachedTokens));
            }
        }
        return decision.cachedTokens();
    }

    @Test
    void aDroppedLastBlockIsLearned() {
        assertThat(report(BODY, wholeMatch - Bench.BLOCK)).isEqualTo(wholeMatch - Bench.BLOCK);
    }

    @Test
    void speculationIsTakenForEagleUntilUsageShowsWholeMatches() {
        worker.reportCacheFeatures(Set.of(CacheFeature.SPECULATES));
        assertThat(bench.serve(BODY).cachedTokens()).isEqualTo(wholeMatch - Bench.BLOCK);
        assertThat(report(BODY, wholeMatch)).isEqualTo(wholeMatch);
        worker.reportCacheFeatures(Set.of(CacheFeature.SPECULATES, CacheFeature.OFFLOADS));
        assertThat(bench.serve(BODY).cachedTokens()).isEqualTo(wholeMatch);
    }

    @ParameterizedTest
    @CsvSource({"OFFLOADS, EVENTS", "SPECULATES, TOKENS", "HIDES_WINDOWS, TOKENS"})
    void onlyOffloadingExplainsAHitThatNoEventPromised(CacheFeature feature, Mode mode) {
        worker.reportCacheFeatures(Set.of(feature));
        report(Bench.chat(Bench.words(2, 600), "Hello"), 512);
        assertThat(worker.mode()).isEqualTo(mode);
    }

    @ParameterizedTest
    @CsvSource({"HIDES_WINDOWS, EVENTS", "OFFLOADS, TOKENS"})
    void onlyHiddenGroupsExplainAMissOnTheGpu(CacheFeature feature, Mode mode) {
        worker.reportCacheFeatures(Set.of(feature));
        worker.blocks().setHitRule(HitRule.WHOLE_MATCH);
        report(BODY, 0);
        assertThat(worker.mode()).isEqualTo(mode);
    }
}
