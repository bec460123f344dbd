package io.warmpath.simulation.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkerGroupTest {
    @Test
    void keysOverrideTheDefaultWorker() {
        Timing timing = new Timing(8_000_000, 86_000, 3_000_000, 17_000_000);
        WorkerSpec expected = new WorkerSpec(new EngineSpec(16, 100, 256, 2048, timing), Duration.ofSeconds(30));

        assertThat(WorkerSpec.DEFAULT.engine()).isEqualTo(new EngineSpec(64, 8000, 256, 8192, Timing.GPU));
        assertThat(WorkerGroup.parse("2, Cache=1600,block=16,batch=2048,prefill=11627.907,decode=3,join=30"))
                .usingRecursiveComparison()
                .withEqualsForType((one, other) -> Math.abs(one - other) < 0.1, Double.class)
                .isEqualTo(List.of(expected, expected));
    }

    @Test
    void keysOverrideAPresetInAnyOrder() {
        EngineSpec engine = WorkerGroup.parse("1,prefill=10000,offload=640,Preset=Qwen3-32B-2xH100")
                .get(0)
                .engine();

        assertThat(engine.contextTokens()).isBetween(300_000L, 302_000L);
        assertThat(engine.timing().prefillTokensPerSecond()).isCloseTo(10_000, within(0.1));
        assertThat(engine.timing().prefillNanos(100, 50_000))
                .isGreaterThan(engine.timing().prefillNanos(100, 0));
        assertThat(engine.offload().blocks()).isEqualTo(10);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0                  | count: expected 1 to 1024
            cache=5            | count: expected 1 to 1024
            2.5                | count: expected a whole number
            2,cache=500k       | cache: expected 64 to 100000000
            2,cache=500,000    | expected KEY=VALUE
            2,speed=3          | expected KEY=VALUE with one of cache
            2,preset=h100      | preset: expected one of generic, llama-3.1-8b-l40s
            2,down=5           | down: has no effect without crash
            2,join=9,crash=5   | crash: expected 10 to 86400
            2,decode=0         | decode: expected 0.1 to 1000
            2,join=1,join=2    | join: given twice
            """)
    void aMistakeIsNamed(String text, String message) {
        assertThatThrownBy(() -> WorkerGroup.parse(text))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageStartingWith(message);
    }
}
