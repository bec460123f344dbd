package io.warmpath.simulation.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.warmpath.settings.InvalidSettingException;
import io.warmpath.simulation.engine.EngineSpec;
import io.warmpath.simulation.engine.Timing;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WorkerGroupTest {
    @Test
    void keysOverrideTheDefaultWorker() {
        Timing timing = new Timing(8_000_000, 86_000, 3_000_000, 17_000_000);
        WorkerSpec expected = new WorkerSpec(new EngineSpec(16, 100, 256, 2048, timing), Duration.ofSeconds(30));

        assertThat(WorkerGroup.parse("1")).containsExactly(WorkerSpec.DEFAULT);
        assertThat(WorkerGroup.parse("2, Cache=1600,block=16,batch=2048,prefill=11627.907,decode=3,join=30"))
                .containsExactly(expected, expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0                  | count: expected 1 to 1024
            cache=5            | count: expected 1 to 1024
            2.5                | count: expected a whole number
            2,cache=500k       | cache: expected 64 to 100000000
            2,cache=500,000    | expected KEY=VALUE
            2,speed=3          | expected KEY=VALUE with one of cache
            2,decode=0         | decode: expected 0.1 to 1000
            2,join=1,join=2    | join: given twice
            """)
    void aMistakeIsNamed(String text, String message) {
        assertThatThrownBy(() -> WorkerGroup.parse(text))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageStartingWith(message);
    }
}
