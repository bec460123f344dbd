package io.warmpath.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class EngineHitsTest {
    @Test
    void itCountsFromTheFirstReadingAndAcrossARestart() {
        EngineHits hits = new EngineHits();

        hits.scraped(new EngineHits.Reading(1000, 900, 0), false);
        hits.scraped(new EngineHits.Reading(1100, 950, 20), false);
        hits.scraped(new EngineHits.Reading(30, 5, 7), true);

        assertThat(hits.totals()).isEqualTo(new EngineHits.Totals(130, 62));
    }
}
