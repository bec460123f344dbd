package io.warmpath.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class EngineHitsTest {
    @Test
    void itCountsFromTheFirstReadingAndAcrossARestart() {
        EngineHits hits = new EngineHits();

        hits.scraped(new EngineHits.Totals(1000, 900));
        hits.scraped(new EngineHits.Totals(1100, 950));
        hits.scraped(new EngineHits.Totals(30, 5));

        assertThat(hits.totals()).isEqualTo(new EngineHits.Totals(130, 55));
    }
}
